# Each test/unit/NAME.c is a program that checks part of the engine, and prints what is wrong.

UNIT_TESTS := $(patsubst test/unit/%.c,$(BUILD)/unit-%,$(wildcard test/unit/*.c))
TEST_NEEDS += $(UNIT_TESTS)

$(BUILD)/unit-%: $(BUILD)/test/unit/%.o $(filter $(BUILD)/src/%,$(OBJECTS))
	@echo "  LD $@"
	@$(CC) $(FLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
