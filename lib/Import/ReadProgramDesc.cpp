//===- ReadProgramDesc.cpp - Paddle's protobuf format ---------------------===//

#include "Graph.h"
#include "mlir/IR/Builders.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "llvm/ADT/StringMap.h"

#include <protozero/pbf_reader.hpp>

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;
using protozero::pbf_wire_type;

/// Versions read as 2004002 for Paddle 2.4.2.
constexpr int64_t kFirstUnknownVersion = 4'000'000;

namespace {
// The numbers of the fields, by message.
// clang-format off
struct ProgramDesc { enum { Blocks = 1, Version = 4 }; };
struct VersionDesc { enum { Number = 1 }; };
struct BlockDesc { enum { Parent = 2, Vars, Ops }; };
struct OpDesc { enum { Inputs = 1, Outputs, Type, Attrs }; };
struct OpVar { enum { Parameter = 1, Arguments }; };
struct OpAttr { enum { Name = 1, Type, I, F, S, Ints, Floats, Strings, B = 10,
                       Bools, Block, L, Blocks, Longs, Float64s, Var, Vars,
                       Float64, Scalar, Scalars }; };
struct ScalarDesc { enum { Type = 1, B, I, R, C }; };
struct ComplexDesc { enum { Real = 1, Imag }; };
struct VarDesc { enum { Name = 1, Type, Persistable, NeedCheckFeed }; };
struct VarType { enum { Kind = 1, SelectedRows, DenseTensor }; };
struct DenseTensorDesc { enum { Tensor = 1 }; };
struct TensorDesc { enum { DataType = 1, Dims }; };

enum class AttrKind : int64_t {
  Int, Float, String, Ints, Floats, Strings, Boolean, Booleans, Block, Long,
  Blocks, Longs, Float64s, Var, Vars, Float64, Scalar, Scalars };
enum class ScalarKind : int64_t { Boolean = 1, Long, Float64, Complex };
enum class VarKind : int64_t { DenseTensor = 7, SelectedRows };
// clang-format on

/// A protobuf message. A field that is not there reads as zero or empty.
class Message {
public:
  explicit Message(StringRef bytes) : bytes(bytes) {}

  SmallVector<StringRef> getStrings(unsigned field) const {
    SmallVector<StringRef> values;
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    while (reader.next(field, pbf_wire_type::length_delimited)) {
      protozero::data_view view = reader.get_view();
      values.emplace_back(view.data(), view.size());
    }
    return values;
  }

  /// Packed or not. `T` is `int64_t` for any varint, `float` or `double`.
  template <typename T>
  SmallVector<T> getNumbers(unsigned field) const {
    using Reader = protozero::pbf_reader;
    if constexpr (std::is_same_v<T, float>)
      return collect(field, pbf_wire_type::fixed32, &Reader::get_float,
                     &Reader::get_packed_float);
    else if constexpr (std::is_same_v<T, double>)
      return collect(field, pbf_wire_type::fixed64, &Reader::get_double,
                     &Reader::get_packed_double);
    else
      return collect(field, pbf_wire_type::varint, &Reader::get_int64,
                     &Reader::get_packed_int64);
  }

  SmallVector<Message, 4> getMessages(unsigned field) const {
    return llvm::to_vector_of<Message, 4>(getStrings(field));
  }
  StringRef getString(unsigned field) const { return last(getStrings(field)); }
  Message getMessage(unsigned field) const { return Message(getString(field)); }
  template <typename T = int64_t>
  T getNumber(unsigned field) const {
    return last(getNumbers<T>(field));
  }

private:
  template <typename T>
  static T last(const SmallVector<T> &values) {
    return values.empty() ? T() : values.back();
  }

  template <typename T, typename GetPacked>
  SmallVector<T> collect(unsigned field, pbf_wire_type type,
                         T (protozero::pbf_reader::*getOne)(),
                         GetPacked getPacked) const {
    SmallVector<T> values;
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    while (reader.next(field)) {
      if (reader.has_wire_type(type))
        values.push_back((reader.*getOne)());
      else if (reader.has_wire_type(pbf_wire_type::length_delimited))
        for (T value : (reader.*getPacked)())
          values.push_back(value);
      else
        throw FormatError("corrupt ProgramDesc: a number has the wrong type");
    }
    return values;
  }

  StringRef bytes;
};

class ProgramDescReader {
public:
  explicit ProgramDescReader(MLIRContext *context) : builder(context) {}

  Graph read(Message program) &&;

private:
  struct Scope {
    Message block;
    Scope *parent = nullptr;
    unsigned depth = 0;
    bool isRead = false;
    llvm::StringMap<VariableId> variables = {};
  };

  Type readType(Message type);
  void declare(Scope &scope);
  VariableId lookUp(Scope &scope, StringRef name);
  Attribute readScalar(Message scalar);
  Attribute readValue(Message attr);
  GraphOp readOp(Message desc, Scope &scope, unsigned depth);
  GraphBlock readBlock(int64_t index, unsigned depth);

  Builder builder;
  Graph graph;
  std::vector<Scope> scopes;
};
} // namespace

static void checkDepth(unsigned depth) {
  if (depth > kMaxBlockDepth)
    throw FormatError("blocks are nested too deeply; the limit is " +
                      Twine(kMaxBlockDepth) + " levels");
}

Type ProgramDescReader::readType(Message type) {
  MLIRContext *context = builder.getContext();
  int64_t kind = type.getNumber(VarType::Kind);
  bool isSparse = VarKind(kind) == VarKind::SelectedRows;
  if (!isSparse && VarKind(kind) != VarKind::DenseTensor)
    return getOpaqueType(context, "var_type_" + Twine(kind));

  Message tensor = isSparse ? type.getMessage(VarType::SelectedRows)
                            : type.getMessage(VarType::DenseTensor)
                                  .getMessage(DenseTensorDesc::Tensor);
  int64_t code = tensor.getNumber(TensorDesc::DataType);
  std::optional<DType> dtype = getDTypeOfCode(code);
  return getTensorType(tensor.getNumbers<int64_t>(TensorDesc::Dims),
                       dtype ? getElementType(*dtype, context)
                             : getOpaqueType(context, "dtype_" + Twine(code)));
}

void ProgramDescReader::declare(Scope &scope) {
  for (Message var : scope.block.getMessages(BlockDesc::Vars)) {
    StringRef name = var.getString(VarDesc::Name);
    scope.variables[name] =
        graph.addVariable({name.str(), readType(var.getMessage(VarDesc::Type)),
                           var.getNumber(VarDesc::Persistable) ||
                               var.getNumber(VarDesc::NeedCheckFeed)});
  }
}

VariableId ProgramDescReader::lookUp(Scope &scope, StringRef name) {
  if (auto found = scope.variables.find(name); found != scope.variables.end())
    return found->second;
  if (scope.parent)
    return lookUp(*scope.parent, name);
  // Pruning drops the declarations of outputs that nothing reads.
  return scope.variables[name] = graph.addVariable(
             {name.str(), getOpaqueType(builder.getContext(), "unknown")});
}

Attribute ProgramDescReader::readScalar(Message scalar) {
  switch (ScalarKind(scalar.getNumber(ScalarDesc::Type))) {
  case ScalarKind::Boolean:
    return builder.getBoolAttr(scalar.getNumber(ScalarDesc::B));
  case ScalarKind::Long:
    return builder.getI64IntegerAttr(scalar.getNumber(ScalarDesc::I));
  case ScalarKind::Float64:
    return builder.getF64FloatAttr(scalar.getNumber<double>(ScalarDesc::R));
  case ScalarKind::Complex:
    Message parts = scalar.getMessage(ScalarDesc::C);
    return builder.getF64ArrayAttr(
        {parts.getNumber<double>(ComplexDesc::Real),
         parts.getNumber<double>(ComplexDesc::Imag)});
  }
  throw FormatError("corrupt ProgramDesc: a scalar has an unknown type");
}

Attribute ProgramDescReader::readValue(Message attr) {
  int64_t kind = attr.getNumber(OpAttr::Type);
  switch (AttrKind(kind)) {
  case AttrKind::Int:
    return builder.getI64IntegerAttr(attr.getNumber(OpAttr::I));
  case AttrKind::Long:
    return builder.getI64IntegerAttr(attr.getNumber(OpAttr::L));
  case AttrKind::Float:
    return builder.getF32FloatAttr(attr.getNumber<float>(OpAttr::F));
  case AttrKind::Float64:
    return builder.getF64FloatAttr(attr.getNumber<double>(OpAttr::Float64));
  case AttrKind::Boolean:
    return builder.getBoolAttr(attr.getNumber(OpAttr::B));
  case AttrKind::String:
    return builder.getStringAttr(attr.getString(OpAttr::S));
  case AttrKind::Scalar:
    return readScalar(attr.getMessage(OpAttr::Scalar));
  case AttrKind::Ints:
    return builder.getI64ArrayAttr(attr.getNumbers<int64_t>(OpAttr::Ints));
  case AttrKind::Longs:
    return builder.getI64ArrayAttr(attr.getNumbers<int64_t>(OpAttr::Longs));
  case AttrKind::Floats:
    return builder.getF32ArrayAttr(attr.getNumbers<float>(OpAttr::Floats));
  case AttrKind::Float64s:
    return builder.getF64ArrayAttr(attr.getNumbers<double>(OpAttr::Float64s));
  case AttrKind::Booleans:
    return builder.getBoolArrayAttr(
        llvm::to_vector_of<bool>(attr.getNumbers<int64_t>(OpAttr::Bools)));
  case AttrKind::Strings:
    return builder.getStrArrayAttr(attr.getStrings(OpAttr::Strings));
  case AttrKind::Scalars:
    return builder.getArrayAttr(
        llvm::map_to_vector(attr.getMessages(OpAttr::Scalars),
                            [&](Message item) { return readScalar(item); }));
  default:
    throw FormatError("corrupt ProgramDesc: unknown attribute type " +
                      Twine(kind));
  }
}

GraphOp ProgramDescReader::readOp(Message desc, Scope &scope, unsigned depth) {
  GraphOp op;
  op.name = desc.getString(OpDesc::Type);
  SmallVector<Attribute> inputSlots, outputSlots;
  auto addSlot = [&](StringRef slot, ArrayRef<StringRef> names, bool isInput) {
    (isInput ? inputSlots : outputSlots)
        .append(names.size(), builder.getStringAttr(slot));
    for (StringRef name : names)
      (isInput ? op.inputs : op.outputs).push_back(lookUp(scope, name));
  };
  for (unsigned field : {OpDesc::Inputs, OpDesc::Outputs})
    for (Message var : desc.getMessages(field))
      addSlot(var.getString(OpVar::Parameter), var.getStrings(OpVar::Arguments),
              field == OpDesc::Inputs);

  for (Message attr : desc.getMessages(OpDesc::Attrs)) {
    StringRef name = attr.getString(OpAttr::Name);
    auto kind = AttrKind(attr.getNumber(OpAttr::Type));
    if (kind == AttrKind::Block || kind == AttrKind::Blocks)
      for (int64_t index : attr.getNumbers<int64_t>(
               kind == AttrKind::Block ? OpAttr::Block : OpAttr::Blocks))
        op.blocks.push_back(readBlock(index, depth + 1));
    else if (kind == AttrKind::Var || kind == AttrKind::Vars)
      addSlot(
          name,
          attr.getStrings(kind == AttrKind::Var ? OpAttr::Var : OpAttr::Vars),
          /*isInput=*/true);
    // The Python stack that made the op would be most of the output.
    else if (!name.empty() && name != "op_callstack")
      op.attrs.emplace_back(name, readValue(attr));
  }
  op.attrs.emplace_back(kInputsAttr, builder.getArrayAttr(inputSlots));
  op.attrs.emplace_back(kOutputsAttr, builder.getArrayAttr(outputSlots));

  // After these, a write to one name changes another.
  if (op.name == "share_data" || op.name == "share_buffer" ||
      op.name == "coalesce_tensor")
    for (VariableId id : llvm::concat<VariableId>(op.inputs, op.outputs))
      graph.variables[id].isMutable = graph.variables[id].isResizedInPlace =
          true;
  return op;
}

GraphBlock ProgramDescReader::readBlock(int64_t index, unsigned depth) {
  checkDepth(depth);
  if (static_cast<uint64_t>(index) >= scopes.size())
    throw FormatError("the ProgramDesc is truncated or corrupt: block " +
                      Twine(index) + " is missing");
  Scope &scope = scopes[index];
  if (std::exchange(scope.isRead, true))
    throw FormatError("corrupt ProgramDesc: block " + Twine(index) +
                      " belongs to two ops, or to itself");
  GraphBlock block;
  for (Message op : scope.block.getMessages(BlockDesc::Ops))
    block.ops.push_back(readOp(op, scope, depth));
  return block;
}

Graph ProgramDescReader::read(Message program) && {
  int64_t version =
      program.getMessage(ProgramDesc::Version).getNumber(VersionDesc::Number);
  if (version < 0 || version >= kFirstUnknownVersion)
    throw FormatError("unknown ProgramDesc version " + Twine(version) +
                      "; those of Paddle 1 to 3 are read");
  for (Message block : program.getMessages(ProgramDesc::Blocks))
    scopes.push_back({block});
  for (auto [index, scope] : llvm::enumerate(scopes)) {
    declare(scope);
    if (index == 0)
      continue;
    uint64_t parent = scope.block.getNumber(BlockDesc::Parent);
    if (parent >= index)
      throw FormatError("corrupt ProgramDesc: block " + Twine(index) +
                        " does not come after its parent");
    scope.parent = &scopes[parent];
    scope.depth = scope.parent->depth + 1;
    checkDepth(scope.depth);
  }
  graph.body = readBlock(0, 0);
  return std::move(graph);
}

llvm::Expected<Graph> paddle::readProgramDesc(StringRef bytes,
                                              MLIRContext *context) {
  try {
    return ProgramDescReader(context).read(Message(bytes));
  } catch (const protozero::end_of_buffer_exception &) {
    return llvm::createStringError("the ProgramDesc is truncated or corrupt: a "
                                   "field runs past the end of its data");
  } catch (const protozero::exception &) {
    return llvm::createStringError("corrupt ProgramDesc: invalid protobuf");
  } catch (const FormatError &error) {
    return llvm::createStringError(Twine(error.what()));
  }
}
