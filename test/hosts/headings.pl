# Prints a query's headings and rows. The arguments are the library, the set-up and the query.
use strict;
use warnings;
use DBI;

my ( $library, $setup, $query ) = @ARGV;
my $db = DBI->connect( 'dbi:SQLite::memory:', '', '',
    { RaiseError => 1, sqlite_allow_multiple_statements => 1 } );
$db->sqlite_enable_load_extension(1);
$db->sqlite_load_extension($library);
$db->do($setup);
my $rows = $db->prepare($query);
$rows->execute;
print join( '|', @$_ ), "\n" for $rows->{NAME}, @{ $rows->fetchall_arrayref };
