// Calls one function on several sets of made-up inputs, and prints all that can be seen of each call:
//
//   start SET
//   argument INDEX BYTES     what it is given
//   passes INDEX BYTES       an argument of a call that it makes
//   returns 0 BYTES
//   leaves OFFSET BYTES      a row of memory that it changed
//
// The driver supplies `regdiff_call` and the callees. The architecture's stub supplies the system calls.

typedef unsigned long word;

enum { MEMORY_BYTES = 1 << 18, ROW_BYTES = 16, MAX_BYTES = 64, MAX_LINES = 4000 };
enum inputs { MODERATE, SMALL, ANY, ZEROS, INPUT_SETS };
enum event { ARGUMENT, PASSES, RETURNS, LEAVES, START };

extern const unsigned short regdiff_calls[];
enum call { WRITE, EXIT };
long regdiff_syscall(long, long, long, long, long, long number);
void regdiff_call(void);

_Alignas(64) unsigned char regdiff_memory[MEMORY_BYTES];
static unsigned char original[MEMORY_BYTES];
static unsigned seed, pointers, lines;
static enum inputs inputs;

static void quit(void) { regdiff_syscall(0, 0, 0, 0, 0, regdiff_calls[EXIT]); }

void regdiff_note(enum event event, unsigned index, const unsigned char *bytes, unsigned count) {
  static const char names[][10] = {"argument ", "passes ", "returns ", "leaves ", "start "};
  static const char digits[] = "0123456789abcdef";
  static char line[32 + 2 * MAX_BYTES];
  char *end = line;
  for (const char *name = names[event]; *name;) *end++ = *name++;
  for (int shift = 20; shift >= 0; shift -= 4) *end++ = digits[index >> shift & 15];
  *end++ = ' ';
  for (unsigned at = 0; at < count && at < MAX_BYTES; at++) {
    *end++ = digits[bytes[at] >> 4];
    *end++ = digits[bytes[at] & 15];
  }
  *end++ = '\n';
  regdiff_syscall(1, (long)line, end - line, 0, 0, regdiff_calls[WRITE]);
  if (++lines > MAX_LINES) quit();
}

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
    for (unsigned at = 0; at < MEMORY_BYTES; at++) original[at] = regdiff_memory[at];
    regdiff_note(START, inputs, 0, 0);
    regdiff_call();
    for (unsigned row = 0; row < MEMORY_BYTES; row += ROW_BYTES) {
      unsigned char changed = 0;
      for (unsigned at = row; at < row + ROW_BYTES; at++) changed |= original[at] ^ regdiff_memory[at];
      if (changed) regdiff_note(LEAVES, row, regdiff_memory + row, ROW_BYTES);
    }
  }
  quit();
}
