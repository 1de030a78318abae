//===- ReadPir.cpp - Paddle 3's JSON format -------------------------------===//

#include "Graph.h"
#include "mlir/IR/Builders.h"
#include "subfloor/Dialect/DType.h"
#include "llvm/ADT/StringSwitch.h"

#include <nlohmann/json.hpp>

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;
using Json = nlohmann::json;

constexpr int64_t kNewestVersion = 4;
/// A nested block takes six levels; the rest is for types and attributes.
constexpr int kMaxJsonDepth = 6 * kMaxBlockDepth + 16;

/// Runs before parsing, so that such a file is refused at once, and so that
/// the reader may recurse.
static void checkDepth(StringRef text) {
  int64_t depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '\\')
      ++i;
    else if (c == '"')
      inString = !inString;
    else if (!inString && (c == ']' || c == '}'))
      --depth;
    else if (!inString && (c == '[' || c == '{') && ++depth > kMaxJsonDepth)
      throw FormatError("the JSON is nested too deeply; the limit is " +
                        Twine(kMaxJsonDepth) + " levels");
  }
}

static void expect(bool isRight, const Json &json, StringRef kind) {
  if (!isRight)
    throw FormatError("corrupt PIR program: expected " + kind +
                      ", but found a JSON " + json.type_name());
}

static const Json::array_t &asArray(const Json &json) {
  expect(json.is_array(), json, "an array");
  return json.get_ref<const Json::array_t &>();
}

static StringRef asString(const Json &json) {
  expect(json.is_string(), json, "a string");
  return json.get_ref<const std::string &>();
}

static int64_t asInteger(const Json &json) {
  expect(json.is_number_integer(), json, "an integer");
  return json.get<int64_t>();
}

static double readNonFinite(StringRef text) {
  if (text == "NaN")
    return std::numeric_limits<double>::quiet_NaN();
  if (text == "INF" || text == "-INF")
    return text == "INF" ? HUGE_VAL : -HUGE_VAL;
  throw FormatError("corrupt PIR program: '" + text +
                    "' is not NaN, INF or -INF");
}

/// A list that the file may leave out.
static ArrayRef<Json> getList(const Json &object, const char *key) {
  auto list = object.find(key);
  return list == object.end() ? ArrayRef<Json>() : ArrayRef(asArray(*list));
}

/// The name of a type or attribute without its dialect, such as `t_f32`.
static StringRef getKind(const Json &json) {
  auto [dialect, kind] = asString(json.at("#")).split('.');
  return kind.empty() ? dialect : kind;
}

/// Paddle's own ops go without a dialect. The others keep theirs, as there is
/// both a builtin `slice` and one on tensors.
static std::string getOpName(StringRef name) {
  if (name.consume_front("0."))
    return ("builtin." + name).str();
  if (name.consume_front("2."))
    return ("cf." + name).str();
  name.consume_front("1.");
  return name.str();
}

static std::optional<DType> getDTypeOfKind(StringRef kind) {
  return llvm::StringSwitch<std::optional<DType>>(kind)
      .Case("t_bool", DType::Bool)
      .Case("t_i8", DType::Int8)
      .Case("t_i16", DType::Int16)
      .Case("t_i32", DType::Int32)
      .Case("t_i64", DType::Int64)
      .Case("t_ui8", DType::UInt8)
      .Case("t_f16", DType::Float16)
      .Case("t_bf16", DType::BFloat16)
      .Case("t_f32", DType::Float32)
      .Case("t_f64", DType::Float64)
      .Case("t_c64", DType::Complex64)
      .Case("t_c128", DType::Complex128)
      .Default(std::nullopt);
}

namespace {
class PirReader {
public:
  explicit PirReader(MLIRContext *context) : builder(context) {}

  Graph read(const Json &file) &&;

private:
  Type readElementType(const Json &json);
  Type readType(const Json &json);
  Attribute readPayload(const Json &json);
  Attribute readAttribute(const Json &json);
  VariableId define(const Json &json);
  VariableId lookUp(const Json &json);
  GraphOp readOp(const Json &json);
  GraphBlock readRegion(const Json &json);

  Builder builder;
  Graph graph;
  std::map<int64_t, VariableId> variables;
};
} // namespace

Type PirReader::readElementType(const Json &json) {
  if (std::optional<DType> dtype = getDTypeOfKind(getKind(json)))
    return getElementType(*dtype, builder.getContext());
  return getOpaqueType(builder.getContext(), getKind(json));
}

Type PirReader::readType(const Json &json) {
  StringRef kind = getKind(json);
  if (kind == "NULL")
    return builder.getNoneType();
  if (kind == "t_dtensor") {
    const Json &parts = json.at("D");
    return getTensorType(llvm::map_to_vector(asArray(parts.at(1)), asInteger),
                         readElementType(parts.at(0)));
  }
  if (kind == "t_vec")
    return builder.getTupleType(
        llvm::map_to_vector(asArray(json.at("D")),
                            [&](const Json &item) { return readType(item); }));
  return readElementType(json);
}

/// Going by the JSON, not by the attribute's kind, carries any kind through.
Attribute PirReader::readPayload(const Json &json) {
  if (json.is_boolean())
    return builder.getBoolAttr(json.get<bool>());
  if (json.is_number_unsigned() && json.get<uint64_t>() > INT64_MAX)
    return builder.getIntegerAttr(builder.getIntegerType(64, false),
                                  APInt(64, json.get<uint64_t>()));
  if (json.is_number_integer())
    return builder.getI64IntegerAttr(json.get<int64_t>());
  if (json.is_number())
    return builder.getF64FloatAttr(json.get<double>());
  if (json.is_string())
    return builder.getStringAttr(asString(json));
  if (json.is_array())
    return builder.getArrayAttr(llvm::map_to_vector(
        asArray(json), [&](const Json &item) { return readPayload(item); }));
  if (json.contains("#"))
    return readAttribute(json);
  return builder.getStringAttr(json.dump());
}

Attribute PirReader::readAttribute(const Json &json) {
  StringRef kind = getKind(json);
  if (kind.starts_with("t_"))
    return TypeAttr::get(readType(json));
  if (kind != "a_f32" && kind != "a_f64")
    return json.contains("D") ? readPayload(json.at("D"))
                              : builder.getUnitAttr();

  double value = json.contains("VD") ? readNonFinite(asString(json.at("VD")))
                                     : json.at("D").get<double>();
  return builder.getFloatAttr(
      kind == "a_f32" ? builder.getF32Type() : builder.getF64Type(), value);
}

VariableId PirReader::define(const Json &json) {
  // A block argument has its id under "#".
  int64_t id = asInteger(json.at(json.contains("%") ? "%" : "#"));
  VariableId variable =
      graph.addVariable({"%" + std::to_string(id), readType(json.at("TT"))});
  if (id != 0 && !variables.try_emplace(id, variable).second)
    throw FormatError("corrupt PIR program: value " + Twine(id) +
                      " is defined twice");
  return variable;
}

VariableId PirReader::lookUp(const Json &json) {
  int64_t id = asInteger(json.at("%"));
  if (id == 0)
    return kAbsent;
  auto found = variables.find(id);
  if (found == variables.end())
    throw FormatError("corrupt PIR program: value " + Twine(id) +
                      " is used before it is defined");
  return found->second;
}

GraphOp PirReader::readOp(const Json &json) {
  GraphOp op;
  if (asString(json.at("#")) == "p") {
    op.name = "builtin.parameter";
    op.outputs = {define(json.at("O"))};
    op.attrs.emplace_back("name",
                          builder.getStringAttr(asString(json.at("A").at(3))));
    return op;
  }
  op.name = getOpName(asString(json.at("#")));
  for (const Json &operand : getList(json, "I"))
    op.inputs.push_back(lookUp(operand));
  for (const Json &attr : getList(json, "A"))
    if (StringRef name = asString(attr.at("N")); !name.empty())
      op.attrs.emplace_back(name, readAttribute(attr.at("AT")));
  for (const Json &region : getList(json, "regions"))
    op.blocks.push_back(readRegion(region));
  for (const Json &result : getList(json, "O"))
    op.outputs.push_back(define(result));
  return op;
}

GraphBlock PirReader::readRegion(const Json &json) {
  const Json::array_t &blocks = asArray(json.at("blocks"));
  if (blocks.size() > 1)
    throw FormatError("a region has " + Twine(blocks.size()) +
                      " blocks; Paddle's regions have one");
  GraphBlock block;
  for (const Json &only : blocks) {
    for (const Json &argument : getList(only, "args"))
      block.arguments.push_back(define(argument));
    for (const Json &op : asArray(only.at("ops")))
      block.ops.push_back(readOp(op));
  }
  return block;
}

Graph PirReader::read(const Json &file) && {
  if (!file.contains("base_code") || !file["base_code"].contains("magic") ||
      file["base_code"]["magic"] != "pir")
    throw FormatError("this is JSON, but not a Paddle program: it has no "
                      "base_code with the magic \"pir\"");
  int64_t version = asInteger(file["base_code"].at("version"));
  if (version < 1 || version > kNewestVersion)
    throw FormatError("unknown PIR version " + Twine(version) +
                      "; versions 1 to " + Twine(kNewestVersion) + " are read");
  graph.body = readRegion(file.at("program").at("regions").at(0));
  return std::move(graph);
}

/// The library's message, without its code and the input that it quotes.
static StringRef describe(const Json::exception &error) {
  return StringRef(error.what()).split("] ").second.split("; last read").first;
}

llvm::Expected<Graph> paddle::readPir(StringRef json, MLIRContext *context) {
  try {
    checkDepth(json);
    return PirReader(context).read(Json::parse(json.begin(), json.end()));
  } catch (const Json::parse_error &error) {
    if (error.byte > json.size())
      return llvm::createStringError("the JSON is truncated");
    return llvm::createStringError("corrupt JSON: " + describe(error));
  } catch (const Json::exception &error) {
    return llvm::createStringError("corrupt PIR program: " + describe(error));
  } catch (const FormatError &error) {
    return llvm::createStringError(Twine(error.what()));
  }
}
