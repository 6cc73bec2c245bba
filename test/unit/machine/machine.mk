# A program that shows what the engine makes of a machine that a test has made up.

MACHINE_PROBE := $(BUILD)/machine-probe
TEST_NEEDS += $(MACHINE_PROBE)

$(MACHINE_PROBE): $(BUILD)/test/unit/machine/probe.o \
  $(patsubst %,$(BUILD)/src/base/%.o,cgroup context machine memory parallel tuning)
	@echo "  LD $@"
	@$(CC) $(FLAGS) $(LDFLAGS) -Wl,--wrap=fj_cgroup_limits,--wrap=sched_getaffinity -o $@ $^
