//===- Syntax.cpp - Parsing and printing the ops --------------------------===//
//
// An op's clauses, such as `value(1)` and `place(cpu)`, may come in any order.
// A `dtype` that follows from the element type is not printed (T2).
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/DialectImplementation.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace subfloor;

//===----------------------------------------------------------------------===//
// Literals
//===----------------------------------------------------------------------===//

/// The text after any white space and comments.
static const char *skipBlanks(const char *text) {
  while (true) {
    text += std::strspn(text, " \t\r\n");
    if (std::strncmp(text, "//", 2) != 0)
      return text;
    text += std::strcspn(text, "\r\n");
  }
}

/// The spelling of what comes next, if it is meant as a number and has no type
/// after it. The stock attribute parser would wrap an integer to 64 bits (V7).
static StringRef peekBareNumber(OpAsmParser &parser) {
  const char *start = parser.getCurrentLocation().getPointer();
  const char *magnitude = *start == '-' ? skipBlanks(start + 1) : start;
  const char *end = magnitude + std::strcspn(magnitude, " \t\r\n:)/");
  StringRef text(start, end - start);
  bool isNumber = llvm::isDigit(*start) || StringRef("+-.").contains(*start) ||
                  text.starts_with_insensitive("inf") ||
                  text.equals_insensitive("nan");
  return isNumber && *skipBlanks(end) != ':' ? text : StringRef();
}

static ParseResult parseLiteral(OpAsmParser &parser, Attribute &literal) {
  StringRef number = peekBareNumber(parser);
  StringRef digits = number.ltrim("- \t\r\n");
  if (number.empty() || (digits.contains('.') && llvm::isDigit(digits.front())))
    return parser.parseAttribute(literal);

  SMLoc loc = parser.getCurrentLocation();
  if (digits.starts_with_insensitive("0x"))
    return parser.emitError(loc)
           << "a hexadecimal value needs a type, as in " << number << " : i32";
  if (!llvm::all_of(digits, llvm::isDigit))
    return parser.emitError(loc)
           << number << " is no MLIR number; put it in quotes";
  // MLIR's parser has no limit on the length, and takes quadratic time.
  if (llvm::Error error = Scalar::parse(digits).takeError())
    return parser.emitError(loc, llvm::toString(std::move(error)));
  APInt value;
  if (parser.parseInteger(value))
    return failure();
  literal = Scalar(APSInt(value, false)).toAttribute(parser.getContext());
  return success();
}

static void printLiteral(OpAsmPrinter &printer, Attribute literal) {
  auto integer = dyn_cast<IntegerAttr>(literal);
  auto real = dyn_cast<FloatAttr>(literal);
  if (integer && integer.getType().isSignedInteger() &&
      integer.getValue().getBitWidth() >= 64) {
    printer << integer.getAPSInt();
  } else if (real && (real.getType().isF64() || !real.getValue().isFinite())) {
    std::string text = Scalar(real.getValueAsDouble()).toString();
    // MLIR wants a point before an exponent.
    if (size_t exponent = text.find('e');
        exponent != std::string::npos && !StringRef(text).contains('.'))
      text.insert(exponent, ".0");
    if (real.getValue().isFinite())
      printer << text;
    else
      printer.printString(text);
  } else {
    printer << literal;
  }
}

//===----------------------------------------------------------------------===//
// Clauses
//===----------------------------------------------------------------------===//

namespace {

/// Everything between an op's name or operands and its attribute dictionary.
class ClauseParser {
public:
  explicit ClauseParser(OpAsmParser &parser) : parser(parser) {}

  ParseResult parse(ArrayRef<StringRef> allowed);
  /// Works out the dtype from `resultType`, if no clause gave it.
  ParseResult resolveDType(RankedTensorType resultType);

  Attribute literal;
  SmallVector<Value> value, sizes, shape;
  DTypeAttr dtype;
  PlaceAttr place;
  RoundingAttr rounding;
  OnZeroAttr onZero;
  BroadcastAttr broadcast;
  UnitAttr uninit;

private:
  ParseResult parseBody(StringRef clause);
  ParseResult parseOperands(SmallVectorImpl<Value> &values, int count = -1);

  OpAsmParser &parser;
};

} // namespace

ParseResult ClauseParser::parseOperands(SmallVectorImpl<Value> &values,
                                        int count) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  return failure(parser.parseOperandList(operands, count) ||
                 (!operands.empty() && parser.parseColonTypeList(types)) ||
                 parser.resolveOperands(operands, types, loc, values));
}

ParseResult ClauseParser::parseBody(StringRef clause) {
  if (clause == "value")
    return *parser.getCurrentLocation().getPointer() == '%'
               ? parseOperands(value, 1)
               : parseLiteral(parser, literal);
  if (clause == "sizes")
    return parseOperands(sizes);
  if (clause == "shape")
    return parseOperands(shape, 1);
  if (clause == "dtype")
    return parseEnum(parser, dtype);
  if (clause == "place")
    return parseEnum(parser, place);
  if (clause == "rounding")
    return parseEnum(parser, rounding);
  if (clause == "broadcast")
    return parseEnum(parser, broadcast);
  return parseEnum(parser, onZero);
}

ParseResult ClauseParser::parse(ArrayRef<StringRef> allowed) {
  llvm::StringSet<> seen;
  while (true) {
    SMLoc loc = parser.getCurrentLocation();
    StringRef clause;
    if (parser.parseOptionalKeyword(&clause))
      return success();
    if (!llvm::is_contained(allowed, clause))
      return parser.emitError(loc) << "has no clause '" << clause << "'; use "
                                   << llvm::join(allowed, ", ");
    if (!seen.insert(clause).second)
      return parser.emitError(loc) << "has '" << clause << "' twice; keep one";
    if (clause == "uninit")
      uninit = parser.getBuilder().getUnitAttr();
    else if (parser.parseLParen() || parseBody(clause) || parser.parseRParen())
      return failure();
  }
}

ParseResult ClauseParser::resolveDType(RankedTensorType resultType) {
  if (dtype)
    return success();
  std::optional<DType> inferred = inferDType(resultType.getElementType());
  if (!inferred)
    return parser.emitError(parser.getNameLoc())
           << "has element type " << resultType.getElementType()
           << ", which is no dtype; use i1, an integer of 8, 16, 32 or 64 "
              "bits, f16, bf16, f32, f64, complex<f32> or complex<f64>";
  dtype = DTypeAttr::get(parser.getContext(), *inferred);
  return success();
}

static void printOperands(OpAsmPrinter &printer, StringRef clause,
                          ValueRange values) {
  if (!values.empty())
    printer << ' ' << clause << '(' << values << " : " << values.getTypes()
            << ')';
}

static void printDType(OpAsmPrinter &printer, ArrayOpInterface op) {
  if (inferDType(op.getType().getElementType()) != op.getDtype())
    printer << " dtype(" << stringifyDType(op.getDtype()) << ')';
}

static void printDiscardableAttrs(OpAsmPrinter &printer, Operation *op) {
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

template <typename OpT>
static ParseResult parseCreation(OpAsmParser &parser, OperationState &state,
                                 ClauseParser &clauses, StringRef ownClause) {
  RankedTensorType type;
  if (clauses.parse({ownClause, "sizes", "shape", "dtype", "place"}) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) || clauses.resolveDType(type))
    return failure();
  state.addTypes(type);
  state.addOperands(clauses.value);
  state.addOperands(clauses.sizes);
  state.addOperands(clauses.shape);
  auto &properties = state.getOrAddProperties<typename OpT::Properties>();
  properties.dtype = clauses.dtype;
  properties.place = clauses.place;
  auto segment = properties.operandSegmentSizes.rbegin();
  *segment++ = clauses.shape.size();
  *segment = clauses.sizes.size();
  return success();
}

static void printCreation(OpAsmPrinter &printer, CreationOpInterface op) {
  printOperands(printer, "sizes", op.getSizes());
  if (Value shape = op.getShape())
    printOperands(printer, "shape", shape);
  printDType(printer, op);
  if (std::optional<Place> place = op.getPlace())
    printer << " place(" << stringifyPlace(*place) << ')';
  printDiscardableAttrs(printer, op);
  printer << " : " << op.getType();
}

ParseResult FillConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  ClauseParser clauses(parser);
  if (parseCreation<FillConstantOp>(parser, state, clauses, "value"))
    return failure();
  auto &properties = state.getOrAddProperties<Properties>();
  properties.staticValue = clauses.literal;
  properties.operandSegmentSizes.front() = clauses.value.size();
  return success();
}

void FillConstantOp::print(OpAsmPrinter &printer) {
  if (Value value = getDynamicValue()) {
    printOperands(printer, "value", value);
  } else {
    printer << " value(";
    printLiteral(printer, getStaticValueAttr());
    printer << ')';
  }
  printCreation(printer, *this);
}

ParseResult EmptyOp::parse(OpAsmParser &parser, OperationState &state) {
  ClauseParser clauses(parser);
  if (parseCreation<EmptyOp>(parser, state, clauses, "uninit"))
    return failure();
  state.getOrAddProperties<Properties>().uninit = clauses.uninit;
  return success();
}

void EmptyOp::print(OpAsmPrinter &printer) {
  if (getUninit())
    printer << " uninit";
  printCreation(printer, *this);
}

template <typename OpT>
static ParseResult parseDivision(OpAsmParser &parser, OperationState &state,
                                 ClauseParser &clauses,
                                 ArrayRef<StringRef> allowed) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> operandTypes;
  RankedTensorType type;
  if (parser.parseOperandList(operands, 2) || clauses.parse(allowed) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonTypeList(operandTypes) || parser.parseArrow() ||
      parser.parseType(type) || clauses.resolveDType(type) ||
      parser.resolveOperands(operands, operandTypes, parser.getNameLoc(),
                             state.operands))
    return failure();
  state.addTypes(type);
  auto &properties = state.getOrAddProperties<typename OpT::Properties>();
  properties.dtype = clauses.dtype;
  properties.on_zero = clauses.onZero;
  properties.broadcast = clauses.broadcast;
  return success();
}

static void printDivision(OpAsmPrinter &printer, DivisionOpInterface op) {
  printer << ' ' << op->getOperands();
  printDType(printer, op);
  if (op.getRounding() != Rounding::Floor)
    printer << " rounding(" << stringifyEnum(op.getRounding()) << ')';
  if (op.getOnZero() != OnZero::Error)
    printer << " on_zero(" << stringifyEnum(op.getOnZero()) << ')';
  if (op.getBroadcast() != Broadcast::Dynamic)
    printer << " broadcast(" << stringifyEnum(op.getBroadcast()) << ')';
  printDiscardableAttrs(printer, op);
  printer << " : " << op->getOperandTypes() << " -> " << op.getType();
}

ParseResult FloorDivOp::parse(OpAsmParser &parser, OperationState &state) {
  ClauseParser clauses(parser);
  return parseDivision<FloorDivOp>(parser, state, clauses,
                                   {"dtype", "on_zero", "broadcast"});
}

void FloorDivOp::print(OpAsmPrinter &printer) { printDivision(printer, *this); }

ParseResult DivModOp::parse(OpAsmParser &parser, OperationState &state) {
  ClauseParser clauses(parser);
  if (parseDivision<DivModOp>(parser, state, clauses,
                              {"dtype", "rounding", "on_zero", "broadcast"}))
    return failure();
  // The type is written once for both results.
  state.addTypes(Type(state.types.front()));
  state.getOrAddProperties<Properties>().rounding = clauses.rounding;
  return success();
}

void DivModOp::print(OpAsmPrinter &printer) { printDivision(printer, *this); }
