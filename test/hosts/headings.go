// Prints a query's headings and rows. The arguments are the library, the set-up and the query.
package main

import (
	"database/sql"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/mattn/go-sqlite3"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	sql.Register("fjoin", &sqlite3.SQLiteDriver{Extensions: []string{os.Args[1]}})
	db, err := sql.Open("fjoin", ":memory:")
	check(err)
	_, err = db.Exec(os.Args[2])
	check(err)
	rows, err := db.Query(os.Args[3])
	check(err)
	names, err := rows.Columns()
	check(err)
	fmt.Println(strings.Join(names, "|"))
	values := make([]string, len(names))
	places := make([]any, len(names))
	for i := range values {
		places[i] = &values[i]
	}
	for rows.Next() {
		check(rows.Scan(places...))
		fmt.Println(strings.Join(values, "|"))
	}
	check(rows.Err())
}
