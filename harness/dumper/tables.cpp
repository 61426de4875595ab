// Dumps one back end of the LLVM that it is linked with to standard output: `tables BACK_END`.
//
// The output is the postcard encoding of `Dump` in reimpl/src/target/dump.rs, field for field.
// Whatever depends on the pointer width is written twice, for 32 bits and then for 64.

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#if LLVM_VERSION_MAJOR >= 14
#include "llvm/MC/TargetRegistry.h"
#else
#include "llvm/Support/TargetRegistry.h"
#endif

#include <map>
#include <memory>
#include <string>
#include <vector>

using namespace llvm;

void dumpSchedule(const Target &X86, raw_ostream &Out);

namespace {

constexpr unsigned Format = 1;
constexpr int NoSuchBackEnd = 3;

struct BackEnd {
  const char *Name, *Narrow, *Wide;
};
constexpr BackEnd BackEnds[] = {
    {"x86", "i386-unknown-linux-gnu", "x86_64-unknown-linux-gnu"},
    {"aarch64", "aarch64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"},
    {"systemz", "s390x-unknown-linux-gnu", "s390x-unknown-linux-gnu"},
    {"powerpc", "powerpc-unknown-linux-gnu", "powerpc64le-unknown-linux-gnu"},
    {"arm", "armv7-unknown-linux-gnueabihf", "armv7-unknown-linux-gnueabihf"},
    {"riscv", "riscv32-unknown-linux-gnu", "riscv64-unknown-linux-gnu"},
    {"loongarch", "loongarch32-unknown-linux-gnu", "loongarch64-unknown-linux-gnu"},
};

class Bytes {
public:
  std::string Data;

  Bytes &number(uint64_t Value) {
    for (; Value >= 0x80; Value >>= 7)
      Data += char(Value | 0x80);
    Data += char(Value);
    return *this;
  }
  Bytes &optional(int64_t Value) { return Value < 0 ? number(0) : number(1).number(Value); }
  Bytes &text(StringRef Text) {
    number(Text.size()).Data += Text.str();
    return *this;
  }
  Bytes &list(const std::vector<unsigned> &Values) {
    number(Values.size());
    for (unsigned Value : Values)
      number(Value);
    return *this;
  }
};

template <class Iterator> std::vector<unsigned> drain(Iterator It) {
  std::vector<unsigned> Values;
  for (; It.isValid(); ++It)
    Values.push_back(unsigned(*It));
  return Values;
}

template <class Range> std::vector<unsigned> collect(const Range &Values) {
  return {Values.begin(), Values.end()};
}

const Target *findTarget(const char *Name) {
  auto Arch = Triple(Name).getArch();
  std::string Error;
#if LLVM_VERSION_MAJOR >= 21
  return Arch ? TargetRegistry::lookupTarget(Triple(Name), Error) : nullptr;
#else
  return Arch ? TargetRegistry::lookupTarget(Name, Error) : nullptr;
#endif
}

// An empty machine function, through which a subtarget's descriptions are reached.
class Probe {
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
  const MachineFunction *MF;
  const TargetRegisterInfo *TRI;
  const TargetInstrInfo *TII;

  explicit Probe(const char *Name) {
#if LLVM_VERSION_MAJOR >= 21
    Triple For(Name);
#else
    StringRef For(Name);
#endif
    TM.reset(static_cast<Machine *>(
        findTarget(Name)->createTargetMachine(For, "", "", TargetOptions(), Reloc::Static)));
    Ir.setDataLayout(TM->createDataLayout());
    Functions = std::make_unique<MachineModuleInfo>(TM.get());
    auto *Type = FunctionType::get(Type::getVoidTy(Context), false);
    MF = &Functions->getOrCreateMachineFunction(
        *Function::Create(Type, Function::ExternalLinkage, "f", &Ir));
    TRI = MF->getSubtarget().getRegisterInfo();
    TII = MF->getSubtarget().getInstrInfo();
  }

  int operandClass(const MCInstrDesc &Desc, unsigned Index) const {
#if LLVM_VERSION_MAJOR >= 22
    const TargetRegisterClass *Class = TII->getRegClass(Desc, Index);
#else
    const TargetRegisterClass *Class = TII->getRegClass(Desc, Index, TRI, *MF);
#endif
    return Class ? int(Class->getID()) : -1;
  }

  ArrayRef<MCPhysReg> allocationOrder(const TargetRegisterClass &Class) const {
#if LLVM_VERSION_MAJOR >= 23
    return TRI->getRawAllocationOrder(Class, *MF);
#else
    return Class.getRawAllocationOrder(*MF);
#endif
  }
};

void dumpRegisters(const Probe &Wide, Bytes &Out) {
  const TargetRegisterInfo *TRI = Wide.TRI;
  Out.number(TRI->getNumRegUnits()).number(TRI->getNumSubRegIndices()).text("");
  for (unsigned Index = 1; Index < TRI->getNumSubRegIndices(); ++Index)
    Out.text(StringRef(TRI->getSubRegIndexName(Index)).lower());

  Out.number(TRI->getNumRegs()).text("noreg");
  Out.list({}).list({}).list({}).list({}).list({}).number(0).number(0);
  for (unsigned Reg = 1; Reg < TRI->getNumRegs(); ++Reg) {
    std::vector<unsigned> Subs = drain(MCSubRegIterator(Reg, TRI)), Indices;
    for (unsigned Sub : Subs)
      Indices.push_back(TRI->getSubRegIndex(Reg, Sub));
    Out.text(StringRef(TRI->getName(Reg)).lower()).list(drain(MCRegUnitIterator(Reg, TRI)));
    std::vector<uint64_t> UnitLanes;
    for (MCRegUnitMaskIterator It(Reg, TRI); It.isValid(); ++It)
      UnitLanes.push_back((*It).second.getAsInteger());
    Out.number(UnitLanes.size());
    for (uint64_t Mask : UnitLanes)
      Out.number(Mask);
    Out.list(Subs).list(Indices).list(drain(MCSuperRegIterator(Reg, TRI)));
    Out.number(TRI->getEncodingValue(Reg)).number(TRI->isConstantPhysReg(Reg));
  }
}

void dumpClassesAndMasks(const Probe &Narrow, const Probe &Wide, Bytes &Out) {
  const TargetRegisterInfo *TRI = Wide.TRI;
  Out.number(TRI->getNumRegClasses());
  for (unsigned Id = 0; Id < TRI->getNumRegClasses(); ++Id) {
    const TargetRegisterClass *Class = TRI->getRegClass(Id);
    Out.text(StringRef(TRI->getRegClassName(Class)).lower()).list(collect(*Class));
    Out.number(Class->isAllocatable()).number(Class->CoveredBySubRegs);
    for (const Probe *Width : {&Narrow, &Wide})
      Out.list(collect(Width->allocationOrder(*Class)));
    for (const Probe *Width : {&Narrow, &Wide})
      Out.number(Width->TRI->getSpillSize(*Class));
  }
  Out.number(TRI->getRegMasks().size());
  for (unsigned Index = 0; Index < TRI->getRegMasks().size(); ++Index) {
    std::vector<unsigned> Preserved;
    for (unsigned Reg = 0; Reg < TRI->getNumRegs(); ++Reg)
      if (!MachineOperand::clobbersPhysReg(TRI->getRegMasks()[Index], Reg))
        Preserved.push_back(Reg);
    Out.text(StringRef(TRI->getRegMaskNames()[Index]).lower()).list(Preserved);
  }
}

// In the order of `flags!` in reimpl/src/target/opcode.rs. LLVM renumbers its own flags.
uint64_t opcodeFlags(const MCInstrDesc &Desc) {
  bool Raises = false, Meta = false, MovesReg = false;
#if LLVM_VERSION_MAJOR >= 14
  Raises = Desc.mayRaiseFPException();
  MovesReg = Desc.isMoveReg();
#endif
#if LLVM_VERSION_MAJOR >= 15
  Meta = Desc.isMetaInstruction();
#endif
  const bool Flags[] = {Desc.isVariadic(), Desc.isPseudo(), Desc.isReturn(), Desc.isCall(),
                        Desc.isBarrier(), Desc.isTerminator(), Desc.isBranch(),
                        Desc.isIndirectBranch(), Desc.isCompare(), Desc.mayLoad(), Desc.mayStore(),
                        Desc.isPredicable(), Desc.hasUnmodeledSideEffects(),
                        Desc.hasExtraSrcRegAllocReq(), Desc.hasExtraDefRegAllocReq(), Raises, Meta,
                        MovesReg};
  uint64_t Bits = 0;
  for (unsigned Bit = 0; Bit < sizeof Flags; ++Bit)
    Bits |= uint64_t(Flags[Bit]) << Bit;
  return Bits;
}

std::string describe(const Probe &Narrow, const Probe &Wide, const MCInstrDesc &Desc) {
  Bytes Out;
  Out.number(opcodeFlags(Desc)).number(Desc.getNumDefs()).number(Desc.getNumOperands());
  for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
#if LLVM_VERSION_MAJOR >= 16
    const MCOperandInfo &Info = Desc.operands()[Index];
#else
    const MCOperandInfo &Info = Desc.OpInfo[Index];
#endif
    Out.optional(Narrow.operandClass(Desc, Index)).optional(Wide.operandClass(Desc, Index));
    Out.optional(Desc.getOperandConstraint(Index, MCOI::TIED_TO));
    Out.number(Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) != -1);
    Out.number(Info.isPredicate()).number(Info.isOptionalDef());
    Out.number(Info.OperandType == MCOI::OPERAND_MEMORY);
  }
#if LLVM_VERSION_MAJOR >= 16
  Out.list(collect(Desc.implicit_uses())).list(collect(Desc.implicit_defs()));
#else
  Out.list(collect(makeArrayRef(Desc.getImplicitUses(), Desc.getNumImplicitUses())));
  Out.list(collect(makeArrayRef(Desc.getImplicitDefs(), Desc.getNumImplicitDefs())));
#endif
  return Out.Data;
}

// Many opcodes have the same description, so each is written once.
void dumpOpcodes(const Probe &Narrow, const Probe &Wide, Bytes &Out) {
  const TargetInstrInfo &TII = *Wide.TII;
  std::map<std::string, unsigned> Numbers;
  std::string Descriptions, Names;
  std::vector<unsigned> DescriptionOf;
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    auto Entry = Numbers.emplace(describe(Narrow, Wide, TII.get(Opcode)), Numbers.size());
    if (Entry.second)
      Descriptions += Entry.first->first;
    DescriptionOf.push_back(Entry.first->second);
    Names += TII.getName(Opcode).str() + " ";
  }
  Out.number(Numbers.size()).Data += Descriptions;
  Out.list(DescriptionOf).text(Names).number(TII.getNumOpcodes());
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode)
    Out.number(TII.get(Opcode).TSFlags);
}

// Older majors have no accessor for these tables. An explicit instantiation may name a private member.
auto featuresOf(const MCSubtargetInfo &);
auto cpusOf(const MCSubtargetInfo &);
template <auto Features, auto Cpus> struct PrivateTables {
  friend auto featuresOf(const MCSubtargetInfo &Info) { return Info.*Features; }
  friend auto cpusOf(const MCSubtargetInfo &Info) { return Info.*Cpus; }
};
template struct PrivateTables<&MCSubtargetInfo::ProcFeatures, &MCSubtargetInfo::ProcDesc>;

template <class Entry> StringRef keyOf(const Entry &Row) {
#if LLVM_VERSION_MAJOR >= 23
  return Row.key();
#else
  return Row.Key;
#endif
}

void dumpFeatures(const MCSubtargetInfo &Info, Bytes &Out) {
  auto Features = featuresOf(Info);
  auto Indices = [&](const auto &Bits) {
    std::vector<unsigned> Found;
    for (unsigned Index = 0; Index < Features.size(); ++Index)
#if LLVM_VERSION_MAJOR >= 9
      if (Bits.getAsBitset().test(Features[Index].Value))
#else
      if ((Bits & Features[Index].Value).any())
#endif
        Found.push_back(Index);
    return Found;
  };
  Out.number(Features.size());
  for (const auto &Feature : Features)
    Out.text(keyOf(Feature)).list(Indices(Feature.Implies));
  Out.number(cpusOf(Info).size());
  for (const auto &Cpu : cpusOf(Info))
#if LLVM_VERSION_MAJOR >= 12
    Out.text(keyOf(Cpu)).list(Indices(Cpu.Implies)).list(Indices(Cpu.TuneImplies));
#else
    Out.text(keyOf(Cpu)).list(Indices(Cpu.Value)).list({});
#endif
}

} // namespace

int main(int Count, char **Arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  for (const BackEnd &End : BackEnds) {
    if (Count != 2 || StringRef(Arguments[1]) != End.Name)
      continue;
    if (!findTarget(End.Wide))
      return NoSuchBackEnd;
    Probe Narrow(End.Narrow), Wide(End.Wide);
    Bytes Out;
    Out.number(Format).text(LLVM_VERSION_STRING);
    dumpRegisters(Wide, Out);
    dumpClassesAndMasks(Narrow, Wide, Out);
    dumpOpcodes(Narrow, Wide, Out);
    dumpFeatures(Wide.MF->getSubtarget(), Out);
    std::string Schedule;
    raw_string_ostream Stream(Schedule);
    if (StringRef(End.Name) == "x86")
      dumpSchedule(*findTarget(End.Narrow), Stream);
    outs() << Out.text(Stream.str()).Data;
    return 0;
  }
  errs() << "usage: tables x86|aarch64|systemz|powerpc|arm|riscv|loongarch\n";
  return 2;
}
