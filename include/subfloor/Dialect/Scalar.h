//===- Scalar.h - One value of any dtype ------------------------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_SCALAR_H
#define SUBFLOOR_DIALECT_SCALAR_H

#include "subfloor/Dialect/DType.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/Support/Error.h"

#include <complex>
#include <variant>

namespace subfloor {

/// A fill value. It holds a value of any dtype, or an integer of any size,
/// without loss, and converts to any dtype by the rules V1 to V5.
class Scalar {
public:
  Scalar(bool value) : value(value) {}
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Scalar(T value)
      : value(std::is_signed_v<T> ? llvm::APSInt::get(value)
                                  : llvm::APSInt::getUnsigned(value)) {}
  Scalar(llvm::APSInt value) : value(std::move(value)) {}
  Scalar(double value) : value(value) {}
  Scalar(float value);
  Scalar(std::complex<double> value) : value(value) {}
  Scalar(std::complex<float> value);
  /// Text would otherwise become `true`; use `parse`.
  Scalar(const char *) = delete;

  /// Reads text by the rule V6.
  static llvm::Expected<Scalar> parse(llvm::StringRef text);

  /// Reads a number, a string, or a constant tensor of one element. Signless
  /// integers are signed, unless their type is `unsignedType` (V8).
  static llvm::Expected<Scalar> fromAttribute(mlir::Attribute attr,
                                              mlir::Type unsignedType = {});

  /// The value that an element of `dtype` takes, or why it cannot.
  llvm::Expected<Scalar> convertTo(DType dtype) const;

  /// A splat of this value, converted to `dtype`.
  llvm::Expected<mlir::DenseElementsAttr> toSplat(mlir::ShapedType type,
                                                  DType dtype) const;

  /// A literal for `value(...)`, which `fromAttribute` reads back.
  mlir::Attribute toAttribute(mlir::MLIRContext *context) const;

  /// Text that `parse` reads back.
  std::string toString() const;

  /// The value, if it is held as a `T`: `bool`, `llvm::APSInt`, `double` or
  /// `std::complex<double>`.
  template <typename T>
  const T *getIf() const {
    return std::get_if<T>(&value);
  }

private:
  std::variant<bool, llvm::APSInt, double, std::complex<double>> value;
};

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_SCALAR_H
