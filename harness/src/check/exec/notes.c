// Prints what can be seen of a call, a line for each thing. Numbers are hexadecimal, and bytes in memory order.
//
//   start SET
//   argument INDEX BYTES     what it is given
//   calls CALLEE             a call that it makes
//   passes INDEX BYTES       an argument of that call
//   returns 0 BYTES
//   leaves OFFSET BYTES      a row of memory that it changed
//   keeps ENTRY BYTES        a global that is watched
//   unknown                  it has called something that has no stand-in
//   ends                     it has come to the end of a witness
//
// The driver supplies the callees. The architecture's stub supplies the system calls.

typedef unsigned long word;

enum { ROW_BYTES = 16, MAX_BYTES = 64, MAX_LINES = 4000 };
enum event { ARGUMENT, PASSES, RETURNS, CALLS, LEAVES, KEEPS, START, UNKNOWN, ENDS };

extern const unsigned short regdiff_calls[];
enum call { WRITE, EXIT };
long regdiff_syscall(long, long, long, long, long, long number);

// Whether a word is noted as all ones, since it may rightly differ between builds.
static int is_hidden(word value);

static void quit(void) { regdiff_syscall(0, 0, 0, 0, 0, regdiff_calls[EXIT]); }

void regdiff_note(enum event event, unsigned index, const unsigned char *bytes, unsigned count) {
  static const char names[][10] = {"argument ", "passes ", "returns ", "calls ", "leaves ", "keeps ", "start ", "unknown ", "ends "};
  static const char digits[] = "0123456789abcdef";
  static char line[32 + 2 * MAX_BYTES];
  static unsigned lines;
  char *end = line;
  for (const char *name = names[event]; *name;) *end++ = *name++;
  for (int shift = 20; shift >= 0; shift -= 4) *end++ = digits[index >> shift & 15];
  *end++ = ' ';
  for (unsigned at = 0; at < count && at < MAX_BYTES; at++) {
    int has_words = ((word)bytes | count) % sizeof(word) == 0;
    unsigned char byte = has_words && is_hidden(((const word *)bytes)[at / sizeof(word)]) ? 0xff : bytes[at];
    *end++ = digits[byte >> 4];
    *end++ = digits[byte & 15];
  }
  *end++ = '\n';
  regdiff_syscall(1, (long)line, end - line, 0, 0, regdiff_calls[WRITE]);
  if (++lines > MAX_LINES) quit();
}

void regdiff_unknown(void) {
  regdiff_note(UNKNOWN, 0, 0, 0);
  quit();
}

// Notes the rows in which `memory` differs from `known`, and brings that up to date.
static void note_changes(const word *memory, word *known, unsigned bytes) {
  enum { ROW_WORDS = ROW_BYTES / sizeof(word) };
  for (unsigned row = 0; row < bytes / sizeof(word); row += ROW_WORDS) {
    word changed = 0;
    for (unsigned at = row; at < row + ROW_WORDS; at++) {
      changed |= known[at] ^ memory[at];
      known[at] = memory[at];
    }
    if (changed) regdiff_note(LEAVES, row * sizeof(word), (const unsigned char *)(memory + row), ROW_BYTES);
  }
}

