// Follows `notes.c`. Calls one function on several sets of made-up inputs, through the driver's `regdiff_call`.

enum { MEMORY_BYTES = 1 << 18 };
enum inputs { MODERATE, SMALL, ANY, ZEROS, INPUT_SETS };

void regdiff_call(void);

_Alignas(64) unsigned char regdiff_memory[MEMORY_BYTES], regdiff_known[MEMORY_BYTES];
static unsigned seed, pointers;
static enum inputs inputs;

static int is_hidden(word value) { return 0; }

void regdiff_called(unsigned callee) {}

// Moderate bytes make a finite number of any floating-point type.
void regdiff_make_up(unsigned char *bytes, unsigned count) {
  unsigned lowest = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? count - 1 : 0;
  for (unsigned at = 0; at < count; at++) {
    unsigned char any = (seed = seed * 1664525 + 1013904223) >> 24;
    bytes[at] = inputs == MODERATE ? 0x3c + (any & 7) : inputs == ANY ? any : inputs == SMALL && at == lowest ? 1 + (any & 3) : 0;
  }
}

// The lower half of the memory stands in for the globals.
void *regdiff_pointer(void) { return regdiff_memory + MEMORY_BYTES / 2 + 0x2000 * (pointers++ & 15); }

void regdiff_main(void) {
  for (inputs = MODERATE; inputs < INPUT_SETS; inputs++) {
    seed = 1 + inputs;
    pointers = 0;
    for (unsigned at = 0; at < MEMORY_BYTES; at += 8) regdiff_make_up(regdiff_memory + at, 8);
    for (unsigned at = 0; at < MEMORY_BYTES; at++) regdiff_known[at] = regdiff_memory[at];
    regdiff_note(START, inputs, 0, 0);
    regdiff_call();
    note_changes((word *)regdiff_memory, (word *)regdiff_known, MEMORY_BYTES);
  }
  quit();
}
