//===- Nesting.cpp - How deep a program may nest --------------------------===//

#include "Nesting.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace subfloor;
using llvm::Error;
using llvm::MemoryBufferRef;

constexpr size_t kMaxDepth = 1000;
/// Forty aliases that each name the one before twice stand for 2^40 attributes,
/// and printing one of them would never end.
constexpr size_t kMaxExtraParts = 1'000'000;

namespace {

/// An attribute or a type, measured as if it were written with no aliases.
struct Extent {
  size_t depth = 0, parts = 0;

  void add(Extent part, size_t levelsDown) {
    depth = std::max(depth, part.depth + levelsDown);
    parts += part.parts;
  }

  bool isWithinLimits(MemoryBufferRef source) const {
    return depth <= kMaxDepth &&
           parts <= source.getBufferSize() + kMaxExtraParts;
  }

  Error refuse(const Twine &where) const {
    return llvm::createStringError(
        where + ": error: " +
        (depth > kMaxDepth
             ? "the program nests more than " + Twine(kMaxDepth) +
                   " levels deep"
             : "an attribute or type repeats more than " +
                   Twine(kMaxExtraParts) + " parts through aliases"));
  }
};

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

/// Follows the three ways in which text nests: brackets, the operators of an
/// affine expression, and aliases. Text that is not valid is left to the
/// parser.
class TextScanner {
public:
  explicit TextScanner(MemoryBufferRef source)
      : source(source), rest(source.getBuffer()) {}

  Error run();

private:
  StringRef takeToken();
  void visit(StringRef token);
  void visitAlias(StringRef name);
  void close(char opener);
  size_t getDepthOfBracket() const {
    return brackets.empty() ? 0 : brackets.back().depthOutside + 1;
  }

  struct Bracket {
    char opener;
    size_t depthOutside;
  };

  MemoryBufferRef source;
  StringRef rest;
  SmallVector<Bracket> brackets;
  size_t depth = 0;
  llvm::StringMap<Extent> aliases;
  /// The alias that is being defined, if any.
  Extent *definition = nullptr;
};

} // namespace

/// The length of the string literal that starts `text`. It may be gigabytes.
static size_t measureString(StringRef text) {
  for (size_t end = text.find('"', 1); end != StringRef::npos;
       end = text.find('"', end + 1)) {
    size_t backslashes = end - 1 - text.find_last_not_of('\\', end);
    if (backslashes % 2 == 0)
      return end + 1;
  }
  return text.size();
}

StringRef TextScanner::takeToken() {
  char first = rest.front();
  bool hasSigil = StringRef("%#!^").contains(first);
  auto continuesName = [&](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.' ||
           (hasSigil && c == '-');
  };
  size_t length = 1;
  if (first == '"')
    length = measureString(rest);
  else if (rest.starts_with("//"))
    length = rest.find_first_of("\r\n");
  else if (rest.starts_with("->") || rest.starts_with("<="))
    length = 2;
  else if (hasSigil || llvm::isAlpha(first) || first == '_')
    length = rest.find_if_not(continuesName, 1);
  StringRef token = rest.take_front(length);
  rest = rest.drop_front(token.size()).drop_while(llvm::isSpace);
  return token;
}

void TextScanner::close(char opener) {
  // A `>` may also be a comparison, and then closes nothing.
  while (!brackets.empty() &&
         (opener != '<' || brackets.back().opener == '<')) {
    Bracket closed = brackets.pop_back_val();
    depth = closed.depthOutside;
    if (closed.opener == opener)
      return;
  }
}

void TextScanner::visitAlias(StringRef name) {
  if (brackets.empty() && rest.starts_with("=")) {
    definition = &(aliases[name] = {});
    return;
  }
  if (auto alias = aliases.find(name); definition && alias != aliases.end())
    definition->add(alias->second, depth);
}

void TextScanner::visit(StringRef token) {
  constexpr StringLiteral kOpeners = "([{<", kClosers = ")]}>";
  constexpr StringLiteral kOperators[] = {"+",   "-",       "*",
                                          "mod", "ceildiv", "floordiv"};
  char symbol = token.size() == 1 ? token.front() : ' ';
  if (kOpeners.contains(symbol)) {
    brackets.push_back({symbol, depth++});
  } else if (size_t kind = kClosers.find(symbol); kind != StringRef::npos) {
    close(kOpeners[kind]);
  } else if (llvm::is_contained(kOperators, token)) {
    ++depth;
  } else if (symbol == ',' || symbol == ':' || symbol == '=') {
    // No affine expression goes on past these.
    depth = getDepthOfBracket();
  } else if (token.front() == '#' || token.front() == '!') {
    visitAlias(token);
  } else if (brackets.empty() &&
             (token.front() == '%' ||
              (token.front() == '"' && rest.starts_with("(")) ||
              token == "module" ||
              (llvm::isAlpha(token.front()) && token.contains('.')))) {
    // An op ends the definition.
    definition = nullptr;
  }
}

Error TextScanner::run() {
  while (!rest.empty()) {
    StringRef token = takeToken();
    visit(token);
    Extent extent{depth, 1};
    if (definition) {
      definition->add(extent, 0);
      extent = *definition;
    }
    if (extent.isWithinLimits(source))
      continue;
    StringRef before(source.getBufferStart(),
                     token.data() - source.getBufferStart());
    return extent.refuse(source.getBufferIdentifier() + ":" +
                         Twine(before.count('\n') + 1) + ":" +
                         Twine(before.size() - before.rfind('\n')));
  }
  return Error::success();
}

Error subfloor::checkTextNesting(MemoryBufferRef text) {
  return TextScanner(text).run();
}

//===----------------------------------------------------------------------===//
// Bytecode
//===----------------------------------------------------------------------===//

namespace {

/// Measures a module. It stops at the first excess, which also bounds its own
/// recursion.
class ModuleScanner {
public:
  explicit ModuleScanner(MemoryBufferRef source) : source(source) {}

  void visit(Operation *op, size_t depth);

  std::optional<Extent> excess;

private:
  void check(Extent extent) {
    if (!excess && !extent.isWithinLimits(source))
      excess = extent;
  }

  template <typename T>
  Extent measure(T element, size_t depth);

  MemoryBufferRef source;
  DenseMap<const void *, Extent> known;
};

} // namespace

template <typename Visitor>
static void visitParts(AffineExpr expr, Visitor visit) {
  if (auto binary = dyn_cast<AffineBinaryOpExpr>(expr)) {
    visit(binary.getLHS());
    visit(binary.getRHS());
  }
}

template <typename Visitor>
static void visitParts(Type type, Visitor visit) {
  type.walkImmediateSubElements(visit, visit);
}

template <typename Visitor>
static void visitParts(Attribute attr, Visitor visit) {
  attr.walkImmediateSubElements(visit, visit);
  if (auto map = dyn_cast<AffineMapAttr>(attr))
    llvm::for_each(map.getValue().getResults(), visit);
  else if (auto set = dyn_cast<IntegerSetAttr>(attr))
    llvm::for_each(set.getValue().getConstraints(), visit);
  else if (auto distinct = dyn_cast<DistinctAttr>(attr))
    visit(distinct.getReferencedAttr());
}

template <typename T>
Extent ModuleScanner::measure(T element, size_t depth) {
  check({depth, 0});
  if (excess || !element)
    return {};
  // An entry is made first, as some types contain themselves.
  auto [entry, isNew] = known.try_emplace(element.getAsOpaquePointer());
  if (!isNew)
    return entry->second;
  Extent extent{0, 1};
  visitParts(element,
             [&](auto part) { extent.add(measure(part, depth + 1), 1); });
  check(extent);
  return known[element.getAsOpaquePointer()] = extent;
}

void ModuleScanner::visit(Operation *op, size_t depth) {
  check({depth, 0});
  if (excess)
    return;
  measure<Attribute>(op->getLoc(), 0);
  measure<Attribute>(op->getAttrDictionary(), 0);
  for (Type type : op->getResultTypes())
    measure(type, 0);
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (BlockArgument argument : block.getArguments()) {
        measure<Attribute>(argument.getLoc(), 0);
        measure(argument.getType(), 0);
      }
      for (Operation &nested : block)
        visit(&nested, depth + 1);
    }
  }
}

Error subfloor::checkModuleNesting(Operation *module, MemoryBufferRef source) {
  ModuleScanner scanner(source);
  scanner.visit(module, 0);
  return scanner.excess ? scanner.excess->refuse(source.getBufferIdentifier())
                        : Error::success();
}
