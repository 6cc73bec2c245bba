FST ?= 1
CFLAGS ?= -O3 -g
SOURCES := $(wildcard src/*.c src/*/*.c ext/*.c ext/*/*.c)
OBJECTS := $(SOURCES:%.c=build/release/%.o)
FLAGS := -std=c11 -D_GNU_SOURCE -DFJOIN_FST -I. -fPIC -fvisibility=hidden -pthread -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes

fjoin.so: $(OBJECTS)
	$(CC) -shared -pthread -o $@ $^ -llz4 -lzstd -lxxhash -lm

build/release/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -MMD -c -o $@ $<

-include $(OBJECTS:.o=.d)
