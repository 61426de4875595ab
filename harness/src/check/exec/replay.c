// Follows `notes.c`. Calls one function on the registers and the memory of a witness, and answers its calls
// as the witness does. A call that the witness does not have ends the run.

enum { MEMORY_BYTES = 0x120000, STACK_WORDS = (1 << 20) / sizeof(word), IMAGE_BYTES = 2048 };

// A table ends with an entry that has no `bytes`.
struct entry {
  word number;
  unsigned char *address;
  word count;
  const unsigned char *bytes;
};

// What to write after `number` calls; the calls, with their results lowest byte first; and what to note.
extern const struct entry regdiff_presets[], regdiff_answers[], regdiff_watched[], regdiff_results[];
extern void (*const regdiff_probe)(void);
extern word regdiff_memory[], regdiff_stack[];

_Alignas(64) unsigned char regdiff_before[IMAGE_BYTES], regdiff_after[IMAGE_BYTES];
static word known[MEMORY_BYTES / sizeof(word)];
static unsigned calls;

// The stack, the code and the file's own data lie here.
static int is_hidden(word value) { return (word)regdiff_stack <= value && value < 0x800000; }

static void preset(void) {
  for (const struct entry *it = regdiff_presets; it->bytes; it++)
    for (word at = 0; it->number == calls && at < it->count; at++) {
      word offset = (word)it->address + at - (word)regdiff_memory;
      it->address[at] = it->bytes[at];
      if (offset < MEMORY_BYTES) ((unsigned char *)known)[offset] = it->bytes[at];
    }
}

static void note_memory(void) {
  for (const struct entry *it = regdiff_watched; it->bytes; it++) regdiff_note(KEEPS, it->number, it->address, it->count);
  note_changes(regdiff_memory, known, MEMORY_BYTES);
}

void regdiff_called(unsigned callee) {
  const struct entry *answer = &regdiff_answers[calls++];
  note_memory();
  if (!answer->bytes || answer->number != callee) quit();
  if (answer->address) {
    regdiff_note(ENDS, 0, 0, 0);
    quit();
  }
  preset();
}

void regdiff_make_up(unsigned char *bytes, unsigned count) {
  const struct entry *answer = &regdiff_answers[calls - 1];
  for (unsigned at = 0; at < count; at++)
    bytes[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? count - 1 - at : at] = at < answer->count ? answer->bytes[at] : 0;
}

void regdiff_returned(void) {
  for (const struct entry *it = regdiff_results; it->bytes; it++) regdiff_note(RETURNS, 0, it->address, it->count);
  note_memory();
  if (!regdiff_answers[calls].bytes) regdiff_note(ENDS, 0, 0, 0);
  quit();
}

void regdiff_main(void) {
  // Garbage is then unlikely to be right by chance.
  for (unsigned at = 0; at < STACK_WORDS; at++) regdiff_stack[at] = (word)0xa5a5a5a5a5a5a5a5;
  for (unsigned at = 0; at < IMAGE_BYTES; at++) regdiff_before[at] = 0x80 | at / 8;
  preset();
  regdiff_note(START, 0, 0, 0);
  regdiff_probe();
}
