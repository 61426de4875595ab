// Calls each probe in a process of its own, with canaries in the registers, and prints a line for
// each call:
//
//   PROBE returned OFFSET...   the bytes of the register image that came back changed
//   PROBE stranded SIGNAL      it stopped, and its return address is in no register or memory
//   PROBE stopped SIGNAL       it stopped, perhaps because of the made-up arguments
//
// The architecture's stub supplies the entry point, the system calls and the probes.

typedef unsigned long word;

enum { IMAGE_BYTES = 2048, STACK_WORDS = (1 << 20) / sizeof(word), MEMORY_WORDS = (1 << 19) / sizeof(word) };
enum { SIGILL = 4, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV = 11, SIGCHLD = 17, SIGPROF = 27 };
enum { SA_ONSTACK = 0x08000000, SA_RESTORER = 0x04000000, SA_SIGINFO = 4, ITIMER_PROF = 2, WEXITED = 4 };
enum arguments { POINTERS, ZEROS, SMALL_NUMBERS, ARGUMENT_KINDS };

struct cell {
  unsigned short offset, size;
};

struct probe {
  void (*call)(void);
  word return_address;
  const struct cell *arguments;
};

extern const struct probe regdiff_probes[];
extern const unsigned short regdiff_calls[];
enum call { WRITE, EXIT, SIGACTION, SIGALTSTACK, SETITIMER, CLONE, WAITID };
long regdiff_syscall(long, long, long, long, long, long number);

// The linker script puts `regdiff_memory` so low that a pointer into it is also a modest count.
extern word regdiff_memory[MEMORY_WORDS], regdiff_stack[STACK_WORDS];
_Alignas(64) unsigned char regdiff_before[IMAGE_BYTES], regdiff_after[IMAGE_BYTES];
static _Alignas(64) word signal_stack[8192];
static char line[6 * IMAGE_BYTES], *end = line;
static unsigned current;

static long invoke(enum call call, long a, long b, long c, long d) {
  return regdiff_syscall(a, b, c, d, 0, regdiff_calls[call]);
}

static void put(const char *text) {
  while (*text) *end++ = *text++;
  *end++ = ' ';
}

// In hexadecimal, since some targets have no division.
static void put_number(unsigned number) {
  for (int shift = number >> 16 ? 28 : 12; shift >= 0; shift -= 4) *end++ = "0123456789abcdef"[number >> shift & 15];
  *end++ = ' ';
}

static void finish(void) {
  end[-1] = '\n';
  invoke(WRITE, 1, (long)line, end - line, 0);
  invoke(EXIT, 0, 0, 0, 0);
}

void regdiff_returned(void) {
  put_number(current);
  put("returned");
  for (unsigned offset = 0; offset < IMAGE_BYTES; offset++)
    if (regdiff_before[offset] != regdiff_after[offset]) put_number(offset);
  finish();
}

// By its low half, which pointer authentication leaves alone.
static int holds_return_address(const void *area, word bytes) {
  const unsigned *halves = area;
  for (word index = 0; index < bytes / 4; index++)
    if (halves[index] == (unsigned)regdiff_probes[current].return_address) return 1;
  return 0;
}

// The kernel has left the registers above this function's frame.
static void on_signal(int signal) {
  char *frame = __builtin_frame_address(0), *top = (char *)signal_stack + sizeof signal_stack;
  int may_return = holds_return_address(frame, top - frame) || holds_return_address(regdiff_stack, sizeof regdiff_stack) ||
                   holds_return_address(regdiff_memory, sizeof regdiff_memory);
  put_number(current);
  put(may_return ? "stopped" : "stranded");
  put_number(signal);
  finish();
}

static word argument(enum arguments kind, unsigned index) {
  return kind == POINTERS ? (word)regdiff_memory + 0x10000 + 256 * (index & 63) : kind == ZEROS ? 0 : 1 + (index & 3);
}

static void fill(const struct probe *probe, enum arguments kind) {
  unsigned seed = 1 + kind;
  for (unsigned offset = 0; offset < IMAGE_BYTES; offset++) regdiff_before[offset] = (seed = seed * 1664525 + 1013904223) >> 24;
  for (unsigned index = 0; probe->arguments[index].size; index++) {
    void *cell = regdiff_before + probe->arguments[index].offset;
    if (probe->arguments[index].size == 4) *(unsigned *)cell = argument(kind, index);
    else *(word *)cell = argument(kind, index);
  }
  // What a stub does not load and store, such as a thread pointer, then counts as unchanged.
  for (unsigned offset = 0; offset < IMAGE_BYTES; offset++) regdiff_after[offset] = regdiff_before[offset];
  for (unsigned index = 1; index <= 4096 / sizeof(word); index++) regdiff_stack[STACK_WORDS - index] = argument(kind, index);
  for (unsigned index = 0x10000 / sizeof(word); index < 0x18000 / sizeof(word); index++) regdiff_memory[index] = argument(kind, index);
}

void regdiff_main(void) {
  static const word alternate[] = {(word)signal_stack, 0, sizeof signal_stack};
  static const word action[5] = {(word)on_signal, SA_ONSTACK | SA_RESTORER | SA_SIGINFO};
  static const word timer[] = {0, 0, 0, 100000};
  static const int signals[] = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGPROF};
  static word child[32];
  invoke(SIGALTSTACK, (long)alternate, 0, 0, 0);
  for (unsigned index = 0; index < sizeof signals / sizeof *signals; index++) invoke(SIGACTION, signals[index], (long)action, 0, 8);
  for (current = 0; regdiff_probes[current].call; current++)
    for (enum arguments kind = POINTERS; kind < ARGUMENT_KINDS; kind++) {
#ifdef __s390x__
      long process = invoke(CLONE, 0, SIGCHLD, 0, 0);
#else
      long process = invoke(CLONE, SIGCHLD, 0, 0, 0);
#endif
      if (process == 0) {
        fill(&regdiff_probes[current], kind);
        invoke(SETITIMER, ITIMER_PROF, (long)timer, 0, 0);
        regdiff_probes[current].call();
      }
      invoke(WAITID, 0, 0, (long)child, WEXITED);
    }
  invoke(EXIT, 0, 0, 0, 0);
}
