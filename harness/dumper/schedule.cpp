// Dumps x86's scheduling models as text, for reimpl/src/target/sched, which documents the format.
//
// A variant scheduling class picks its timing with C++ predicates over an instruction's operands.
// Those cannot be read, so we probe them: resolve many made-up instructions, learn a decision tree
// that explains the answers, and confirm it on as many again.

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#if LLVM_VERSION_MAJOR >= 14
#include "llvm/MC/TargetRegistry.h"
#else
#include "llvm/Support/TargetRegistry.h"
#endif

#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

using namespace llvm;

#if LLVM_VERSION_MAJOR < 7
// x86 still used itineraries, which regdiff does not model.
void dumpSchedule(const Target &, raw_ostream &Out) { Out << "schedule 1\n"; }
#else

namespace {

// Older majors have no accessor for these two tables. An explicit instantiation may name a private
// member.
auto cpuTable(const MCSubtargetInfo &);
auto readAdvanceTable(const MCSubtargetInfo &);
template <auto Cpus, auto ReadAdvances> struct PrivateTables {
  friend auto cpuTable(const MCSubtargetInfo &Info) { return Info.*Cpus; }
  friend auto readAdvanceTable(const MCSubtargetInfo &Info) { return Info.*ReadAdvances; }
};
template struct PrivateTables<&MCSubtargetInfo::ProcDesc, &MCSubtargetInfo::ReadAdvanceTable>;

// Makes empty machine functions, each with a subtarget of its own.
class Workbench {
#if LLVM_VERSION_MAJOR >= 20
  using Machine = TargetMachine;
#else
  using Machine = LLVMTargetMachine;
#endif
  LLVMContext Context;
  Module Ir{"probe", Context};
  std::unique_ptr<Machine> TM;
  std::unique_ptr<MachineModuleInfo> Functions;

public:
  Workbench(const Target &X86, const char *Name) {
#if LLVM_VERSION_MAJOR >= 21
    Triple For(Name);
#else
    StringRef For(Name);
#endif
    TM.reset(static_cast<Machine *>(X86.createTargetMachine(For, "", "", TargetOptions(), {})));
    Ir.setDataLayout(TM->createDataLayout());
    Functions = std::make_unique<MachineModuleInfo>(TM.get());
  }

  MachineFunction &function(const std::string &Attribute = "", const std::string &Value = "") {
    auto *Type = FunctionType::get(Type::getVoidTy(Context), false);
    auto *F = Function::Create(Type, Function::ExternalLinkage, "f", &Ir);
    if (!Attribute.empty())
      F->addFnAttr(Attribute, Value);
    return Functions->getOrCreateMachineFunction(*F);
  }
};

const MCOperandInfo &operandInfo(const MCInstrDesc &Desc, unsigned Index) {
#if LLVM_VERSION_MAJOR >= 16
  return Desc.operands()[Index];
#else
  return Desc.OpInfo[Index];
#endif
}

const TargetRegisterClass *operandClass(const MachineFunction &MF, unsigned Opcode, unsigned Index) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
#if LLVM_VERSION_MAJOR >= 22
  return TII.getRegClass(TII.get(Opcode), Index);
#else
  return TII.getRegClass(TII.get(Opcode), Index, MF.getSubtarget().getRegisterInfo(), MF);
#endif
}

// The distinct timings of one model, numbered in order of appearance.
class Timings {
  const TargetSubtargetInfo &ST;
  std::map<std::string, unsigned> ByText;
  std::map<const MCSchedClassDesc *, unsigned> ByClass;

  std::string describe(const MCSchedClassDesc &Class) const {
    if (!Class.isValid() || Class.isVariant())
      return "timing default";
    bool Unbuffered = false;
    for (auto *Use = ST.getWriteProcResBegin(&Class); Use != ST.getWriteProcResEnd(&Class); ++Use)
      Unbuffered |= ST.getSchedModel().getProcResource(Use->ProcResourceIdx)->BufferSize == 0;
    std::string Text = Unbuffered ? "timing unbuffered" : "timing buffered";
    for (unsigned I = 0; I != Class.NumWriteLatencyEntries; ++I) {
      const MCWriteLatencyEntry &Write = *ST.getWriteLatencyEntry(&Class, I);
      Text += " write " + std::to_string(Write.Cycles) + " " + std::to_string(Write.WriteResourceID);
    }
    for (unsigned I = 0; I != Class.NumReadAdvanceEntries; ++I) {
      const MCReadAdvanceEntry &Read = readAdvanceTable(ST)[Class.ReadAdvanceIdx + I];
      Text += " read " + std::to_string(Read.UseIdx) + " " + std::to_string(Read.WriteResourceID) +
              " " + std::to_string(Read.Cycles);
    }
    return Text;
  }

public:
  std::string Lines;

  explicit Timings(const TargetSubtargetInfo &ST) : ST(ST) {}

  unsigned number(const MCSchedClassDesc &Class) {
    if (auto Known = ByClass.find(&Class); Known != ByClass.end())
      return Known->second;
    auto [Entry, IsNew] = ByText.emplace(describe(Class), ByText.size());
    if (IsNew)
      Lines += Entry->first + "\n";
    return ByClass[&Class] = Entry->second;
  }
};

// A question that a predicate may ask about one operand.
struct Test {
  enum Kind { SameAs, IsReg, IsImm, IsAnyReg, IsAnyImm, IsGlobal } What;
  unsigned Operand;
  int64_t Value;

  bool holds(const std::vector<MachineOperand> &Operands) const {
    const MachineOperand &Op = Operands[Operand];
    switch (What) {
    case SameAs:
      return Op.isReg() && Operands[Value].isReg() && Op.getReg() == Operands[Value].getReg();
    case IsReg:
      return Op.isReg() && unsigned(Op.getReg()) == Value;
    case IsImm:
      return Op.isImm() && Op.getImm() == Value;
    case IsAnyReg:
      return Op.isReg();
    case IsAnyImm:
      return Op.isImm();
    default:
      return Op.isGlobal();
    }
  }

  std::string text() const {
    static const char *Names[] = {"same", "reg", "imm", "any-reg", "any-imm", "global"};
    return std::string(Names[What]) + " " + std::to_string(Operand) + " " + std::to_string(Value);
  }
};

struct Sample {
  std::vector<MachineOperand> Operands;
  unsigned Timing;
};
using Samples = std::vector<const Sample *>;

// Learns how one opcode's timing depends on its operands.
class VariantProbe {
  static constexpr unsigned SampleCount = 3000;
  MachineFunction &MF;
  const MCInstrDesc &Desc;
  std::vector<std::vector<MachineOperand>> Choices;
  std::vector<Test> Tests;

  bool isRegister(unsigned Index) const {
    return Index < Desc.getNumOperands() && operandInfo(Desc, Index).RegClass >= 0;
  }

  // Base, scale, index, displacement and segment.
  bool startsAddress(int Index) const {
    return Index >= 0 && isRegister(Index) && !isRegister(Index + 1) && isRegister(Index + 2) &&
           !isRegister(Index + 3) && isRegister(Index + 4);
  }

  void offerRegisters(unsigned Index, const std::vector<unsigned> &Special) {
    auto &Offer = Choices[Index];
    for (unsigned Other = 0; Other != Index; ++Other)
      if (isRegister(Other))
        Tests.push_back({Test::SameAs, Index, Other});
    for (unsigned Reg : Special) {
      Offer.push_back(MachineOperand::CreateReg(Reg, false));
      Tests.push_back({Test::IsReg, Index, Reg});
    }
    unsigned Ordinary = MF.getSubtarget().getRegisterInfo()->getNumRegs() - 1;
    Offer.push_back(MachineOperand::CreateReg(Ordinary, false));
    Offer.push_back(MachineOperand::CreateReg(Ordinary - 1, false));
    if (startsAddress(Index)) {
      Offer.push_back(MachineOperand::CreateFI(0));
      Tests.push_back({Test::IsAnyReg, Index, 0});
    }
  }

  void offerConstants(unsigned Index) {
    auto &Offer = Choices[Index];
    std::vector<int64_t> Values{0, 1, 2, 4, 8};
    if (startsAddress(int(Index) - 3)) {
      Offer.push_back(MachineOperand::CreateGA(&MF.getFunction(), 0));
      Offer.push_back(MachineOperand::CreateCPI(1, 0));
      Tests.push_back({Test::IsGlobal, Index, 0});
      Tests.push_back({Test::IsAnyImm, Index, 0});
      Tests.push_back({Test::IsImm, Index, 0});
      Offer.push_back(MachineOperand::CreateImm(0));
      Offer.push_back(MachineOperand::CreateImm(1));
      return;
    }
    if (!startsAddress(int(Index) - 1)) // Condition codes, and the mask that zeroes both lanes.
      Values.insert(Values.end(), {3, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 0x88});
    for (int64_t Value : Values) {
      Offer.push_back(MachineOperand::CreateImm(Value));
      Tests.push_back({Test::IsImm, Index, Value});
    }
  }

  static double impurity(const Samples &Group) {
    std::map<unsigned, double> Counts;
    for (const Sample *S : Group)
      ++Counts[S->Timing];
    double Impurity = Group.size();
    for (auto &Count : Counts)
      Impurity -= Count.second * Count.second / Group.size();
    return Impurity;
  }

  static std::pair<Samples, Samples> split(const Samples &Group, const Test &By) {
    std::pair<Samples, Samples> Parts;
    for (const Sample *S : Group)
      (By.holds(S->Operands) ? Parts.first : Parts.second).push_back(S);
    return Parts;
  }

  std::string tree(const Samples &Learn, const Samples &Confirm) const {
    unsigned First = Learn.front()->Timing;
    auto Agrees = [&](const Sample *S) { return S->Timing == First; };
    bool Settled = std::all_of(Learn.begin(), Learn.end(), Agrees);
    if (Settled && std::all_of(Confirm.begin(), Confirm.end(), Agrees))
      return " is " + std::to_string(First);
    const Test *Best = nullptr;
    double Least = impurity(Learn);
    for (const Test &Candidate : Tests) {
      auto [Yes, No] = split(Learn, Candidate);
      double Left = impurity(Yes) + impurity(No);
      if (Left < Least - 1e-6)
        Best = &Candidate, Least = Left;
    }
    if (!Best)
      return " unknown";
    auto [Yes, No] = split(Learn, *Best);
    auto [ConfirmYes, ConfirmNo] = split(Confirm, *Best);
    return " " + Best->text() + tree(Yes, ConfirmYes) + tree(No, ConfirmNo);
  }

public:
  VariantProbe(MachineFunction &MF, const MCInstrDesc &Desc, const std::vector<unsigned> &Special)
      : MF(MF), Desc(Desc), Choices(Desc.getNumOperands()) {
    for (unsigned Index = 0; Index != Choices.size(); ++Index)
      isRegister(Index) ? offerRegisters(Index, Special) : offerConstants(Index);
  }

  std::string learn(const TargetSchedModel &Model, Timings &Numbers) {
    std::mt19937 Random; // Its stream is fixed by the C++ standard.
    std::vector<Sample> All(2 * SampleCount);
    Samples Learn, Confirm;
    for (Sample &S : All) {
      MachineInstr *MI = MF.CreateMachineInstr(Desc, DebugLoc(), true);
      for (unsigned Index = 0; Index != Choices.size(); ++Index) {
        S.Operands.push_back(Choices[Index][Random() % Choices[Index].size()]);
        if (Index < Desc.getNumDefs() && S.Operands.back().isReg())
          S.Operands.back() = MachineOperand::CreateReg(S.Operands.back().getReg(), true);
        MI->addOperand(MF, S.Operands.back());
      }
      S.Timing = Numbers.number(*Model.resolveSchedClass(MI));
      (Learn.size() < SampleCount ? Learn : Confirm).push_back(&S);
#if LLVM_VERSION_MAJOR >= 14
      MF.deleteMachineInstr(MI);
#else
      MF.DeleteMachineInstr(MI);
#endif
    }
    return tree(Learn, Confirm);
  }
};

// $noreg, and the accumulators, whose short encodings some CPUs time differently.
std::vector<unsigned> specialRegisters(const TargetRegisterInfo &TRI) {
  std::vector<unsigned> Special{0};
  for (unsigned Reg = 1; Reg != TRI.getNumRegs(); ++Reg)
    if (StringRef Name = TRI.getName(Reg); Name == "AX" || Name == "EAX" || Name == "RAX")
      Special.push_back(Reg);
  return Special;
}

void dumpModel(MachineFunction &MF, raw_ostream &Out) {
  const TargetSubtargetInfo &ST = MF.getSubtarget();
  const MCSchedModel &Model = ST.getSchedModel();
  Out << "model " << ST.enablePostRAScheduler() << " " << Model.isOutOfOrder() << " "
      << Model.LoadLatency << " " << Model.HighLatency << "\n";
  if (!Model.hasInstrSchedModel())
    return;
  Timings Numbers(ST);
  Out << "timings";
  for (unsigned Class = 0; Class != Model.NumSchedClasses; ++Class)
    Out << " " << Numbers.number(*Model.getSchedClassDesc(Class));
  Out << "\n";
  TargetSchedModel Resolver;
  Resolver.init(&ST);
  const TargetInstrInfo &TII = *ST.getInstrInfo();
  std::vector<unsigned> Special = specialRegisters(*ST.getRegisterInfo());
  for (unsigned Opcode = 0; Opcode != TII.getNumOpcodes(); ++Opcode)
    if (Model.getSchedClassDesc(TII.get(Opcode).getSchedClass())->isVariant())
      Out << "variant " << Opcode
          << VariantProbe(MF, TII.get(Opcode), Special).learn(Resolver, Numbers) << "\n";
  Out << Numbers.Lines;
}

template <typename Predicate>
void dumpOpcodes(const char *Key, const TargetInstrInfo &TII, raw_ostream &Out, Predicate Holds) {
  Out << Key;
  for (unsigned Opcode = 0; Opcode != TII.getNumOpcodes(); ++Opcode)
    if (Holds(Opcode))
      Out << " " << Opcode;
  Out << "\n";
}

// With APX, opcodes that cannot encode r16 to r31 get narrower classes than they declare.
void dumpNarrowing(const Target &X86, raw_ostream &Out) {
#if LLVM_VERSION_MAJOR >= 18
  Workbench Bench(X86, "x86_64-unknown-linux-gnu");
  MachineFunction &Plain = Bench.function(), &Apx = Bench.function("target-features", "+egpr");
  const TargetInstrInfo &TII = *Plain.getSubtarget().getInstrInfo();
  std::set<std::pair<unsigned, unsigned>> Pairs;
  dumpOpcodes("narrowed", TII, Out, [&](unsigned Opcode) {
    bool Narrowed = false;
    for (unsigned Index = 0; Index != TII.get(Opcode).getNumOperands(); ++Index) {
      auto *Wide = operandClass(Plain, Opcode, Index), *Narrow = operandClass(Apx, Opcode, Index);
      if (Wide != Narrow)
        Narrowed = true, Pairs.emplace(Wide->getID(), Narrow->getID());
    }
    return Narrowed;
  });
  for (auto [Wide, Narrow] : Pairs)
    Out << "narrow " << Wide << " " << Narrow << "\n";
#endif
}

} // namespace

void dumpSchedule(const Target &X86, raw_ostream &Out) {
  // Every CPU can run 32-bit code, and timings do not depend on the mode.
  Workbench Bench(X86, "i386-unknown-linux-gnu");
  MachineFunction &Plain = Bench.function();
  const TargetInstrInfo &TII = *Plain.getSubtarget().getInstrInfo();

  Out << "schedule 1\nclasses";
  for (unsigned Opcode = 0; Opcode != TII.getNumOpcodes(); ++Opcode)
    Out << " " << TII.get(Opcode).getSchedClass();
  Out << "\n";
  auto Made = [&](unsigned Opcode) {
    return Plain.CreateMachineInstr(TII.get(Opcode), DebugLoc(), true);
  };
  dumpOpcodes("transient", TII, Out, [&](unsigned Opcode) { return Made(Opcode)->isTransient(); });
  dumpOpcodes("slow", TII, Out, [&](unsigned Opcode) { return TII.isHighLatencyDef(Opcode); });
  dumpNarrowing(X86, Out);

  std::vector<MachineFunction *> Models;
  auto ModelOf = [&](MachineFunction &MF) {
    auto Known = std::find_if(Models.begin(), Models.end(), [&](MachineFunction *Other) {
      return &Other->getSubtarget().getSchedModel() == &MF.getSubtarget().getSchedModel();
    });
    if (Known == Models.end())
      Known = Models.insert(Known, &MF);
    return Known - Models.begin();
  };
  auto List = [&](const std::string &Key, MachineFunction &MF) {
    Out << Key << " " << ModelOf(MF) << "\n";
  };
  List("default", Plain);
  for (const auto &Entry : cpuTable(Plain.getSubtarget())) {
#if LLVM_VERSION_MAJOR >= 23
    std::string Cpu = Entry.key();
#else
    std::string Cpu = Entry.Key;
#endif
    List("cpu " + Cpu, Bench.function("target-cpu", Cpu));
#if LLVM_VERSION_MAJOR >= 12
    List("tune " + Cpu, Bench.function("tune-cpu", Cpu));
#endif
  }
  for (MachineFunction *MF : Models)
    dumpModel(*MF, Out);
}
#endif
