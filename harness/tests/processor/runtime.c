// Runs single instructions, each from one signal to the next. The handler writes a run's inputs into
// the context that it returns to, and the code ends in an illegal instruction.
//
// `regdiff_runs` has lists of patches to the image (see layout.rs). Each is a count, and then a word's
// index, a mask and a value for each. The first list makes the image from which all runs start, and
// a count of 0 ends them. For each run the output has its signal, the two halves of that signal's
// address, and the index and value of each word that changed, ended by -1.

typedef unsigned long word;

enum { SIGILL = 4, SIGTRAP, SIGBUS = 7, SIGFPE, SIGSEGV = 11 };
enum { SA_ONSTACK = 0x08000000, SA_RESTORER = 0x04000000, SA_SIGINFO = 4, ITIMER_PROF = 2 };
enum { REGIONS = 7, REGION_WORDS = 1024, MEMORY_WORDS = 256, OUTPUT_WORDS = 1 << 16 };

extern const unsigned short regdiff_calls[];
enum call { WRITE, EXIT, SIGACTION, SIGALTSTACK, SETITIMER };
long regdiff_syscall(long, long, long, long, long, long number);
void regdiff_give_up(void);

extern const unsigned regdiff_runs[];
extern unsigned regdiff_memory[MEMORY_WORDS];

struct signal {
  int number, error, code;
  word address;
};

static struct region {
  volatile unsigned *start;
  unsigned words;
} regions[REGIONS];
static unsigned first[REGIONS][REGION_WORDS], before[REGIONS][REGION_WORDS];
static unsigned output[OUTPUT_WORDS + 2 * REGIONS * REGION_WORDS], *end = output;
static const unsigned *next = regdiff_runs;
static _Alignas(64) word signal_stack[8192];

static long invoke(enum call call, long a, long b, long c, long d) {
  return regdiff_syscall(a, b, c, d, 0, regdiff_calls[call]);
}

static void flush(void) {
  for (char *rest = (char *)output; rest < (char *)end;) {
    long written = invoke(WRITE, 1, (long)rest, (char *)end - rest, 0);
    if (written <= 0) invoke(EXIT, 1, 0, 0, 0);
    rest += written;
  }
  end = output;
}

#if defined __x86_64__ || defined __i386__
#define RESTORER | SA_RESTORER, (word)regdiff_sigreturn
extern char regdiff_sigreturn[];
#ifdef __x86_64__
__asm__("regdiff_sigreturn: mov $15, %eax; syscall");
#else
__asm__("regdiff_sigreturn: mov $173, %eax; int $0x80");
#endif

// The vector registers are in XSAVE's format, whose offsets the processor chooses.
static void find_vectors(word *context) {
  static const unsigned components[] = {2, 5, 6, 7};
  static unsigned sizes[4], offsets[4], present;
  unsigned *area = (unsigned *)(sizeof(word) == 8 ? context[28] : context[24] + 112);
  if (!present) {
    present = 3;
    for (unsigned index = 0; index < 4; index++) {
      unsigned others[2];
      __asm__("cpuid" : "=a"(sizes[index]), "=b"(offsets[index]), "=c"(others[0]), "=d"(others[1]) : "a"(13), "c"(components[index]));
      if (sizes[index]) present |= 1 << components[index];
    }
  }
  // A component without its bit in the header would come back as zeros.
  area[128] |= present;
  regions[2] = (struct region){area, 104};
  for (unsigned index = 0; index < 4; index++) regions[3 + index] = (struct region){area + offsets[index] / 4, sizes[index] / 4};
}
#else
#define RESTORER
static void find_vectors(word *context) {}
#endif

static void patch(void) {
  for (unsigned count = *next++; count; count--, next += 3) {
    unsigned region = next[0] / REGION_WORDS, place = next[0] % REGION_WORDS;
    regions[region].start[place] = before[region][place] = regions[region].start[place] & ~next[1] | next[2];
  }
}

static void on_signal(int number, struct signal *signal, word *context) {
  int is_first = next == regdiff_runs;
  regions[0] = (struct region){(unsigned *)context, CONTEXT_WORDS};
  regions[1] = (struct region){regdiff_memory, MEMORY_WORDS};
  find_vectors(context);
  if (is_first) {
    patch();
  } else {
    *end++ = number;
    *end++ = signal->address;
    *end++ = (unsigned long long)signal->address >> 32;
  }
  for (unsigned region = 0; region < REGIONS; region++) {
    volatile unsigned *start = regions[region].start;
    for (unsigned place = 0, words = regions[region].words; place < words; place++) {
      unsigned value = start[place];
      if (is_first) first[region][place] = value;
      else if (value != before[region][place]) *end++ = region * REGION_WORDS + place, *end++ = value;
      start[place] = before[region][place] = first[region][place];
    }
  }
  if (!is_first) *end++ = -1;
  if (!*next || end - output >= OUTPUT_WORDS) flush();
  if (!*next) invoke(EXIT, 0, 0, 0, 0);
  patch();
}

void regdiff_main(void) {
  static const word alternate[] = {(word)signal_stack, 0, sizeof signal_stack};
  static const word action[5] = {(word)on_signal, SA_ONSTACK | SA_SIGINFO RESTORER};
  static const int signals[] = {SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV};
  // Its signal ends a program in which some instruction loops.
  static const word timer[] = {0, 0, 120, 0};
  invoke(SETITIMER, ITIMER_PROF, (long)timer, 0, 0);
  invoke(SIGALTSTACK, (long)alternate, 0, 0, 0);
  for (unsigned index = 0; index < sizeof signals / sizeof *signals; index++) invoke(SIGACTION, signals[index], (long)action, 0, 8);
  regdiff_give_up();
}
