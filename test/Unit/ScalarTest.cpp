//===- ScalarTest.cpp - Tests of Scalar -----------------------------------===//

#include "subfloor/Dialect/Scalar.h"

#include "mlir/IR/Builders.h"
#include "gtest/gtest.h"

#include <cfenv>
#include <cmath>

using namespace subfloor;
using Complex = std::complex<double>;

/// The value as text, or the error.
static std::string show(llvm::Expected<Scalar> value) {
  return value ? value->toString() : llvm::toString(value.takeError());
}

static std::string convert(const Scalar &value, DType dtype) {
  return show(value.convertTo(dtype));
}

static bool fits(const Scalar &value, DType dtype) {
  return llvm::expectedToOptional(value.convertTo(dtype)).has_value();
}

static double roundTo(const Scalar &value, DType dtype) {
  return *llvm::cantFail(value.convertTo(dtype)).getIf<double>();
}

TEST(Scalar, HoldsCppValuesWithoutLoss) {
  EXPECT_EQ(Scalar(true).toString(), "true");
  EXPECT_EQ(Scalar(int8_t{-128}).toString(), "-128");
  EXPECT_EQ(Scalar(INT64_MIN).toString(), "-9223372036854775808");
  EXPECT_EQ(Scalar(UINT64_MAX).toString(), "18446744073709551615");
  EXPECT_EQ(Scalar(0.1F).toString(), "0.10000000149011612");
  EXPECT_EQ(Scalar(2.0).toString(), "2.0");
  EXPECT_EQ(Scalar(std::complex<float>(1, -2)).toString(), "(1-2j)");
  static_assert(!std::is_constructible_v<Scalar, const char *>);
}

TEST(Scalar, IntegerToIntegerIsExact) {
  EXPECT_EQ(convert(-128, DType::Int8), "-128");
  EXPECT_EQ(convert(UINT64_MAX, DType::UInt64), "18446744073709551615");
  EXPECT_EQ(convert(true, DType::Int8), "1");
  EXPECT_EQ(convert(-1, DType::UInt8),
            "value does not fit: -1 is outside the range of uint8");
  EXPECT_FALSE(fits(128, DType::Int8));
  EXPECT_FALSE(fits(-1, DType::UInt64));
  EXPECT_FALSE(fits(UINT64_MAX, DType::Int64));
}

TEST(Scalar, FloatToIntegerGoesTowardZero) {
  EXPECT_EQ(convert(-128.9, DType::Int8), "-128");
  EXPECT_EQ(convert(-0.9, DType::UInt8), "0");
  EXPECT_EQ(convert(-0x1p63, DType::Int64), "-9223372036854775808");
  EXPECT_FALSE(fits(0x1p63, DType::Int64));
  EXPECT_FALSE(fits(0x1p64, DType::UInt64));
  EXPECT_FALSE(fits(NAN, DType::Int32));
  EXPECT_FALSE(fits(-INFINITY, DType::Int32));
}

TEST(Scalar, ToFloatRoundsOnce) {
  // Just above a tie, which a first rounding would turn into a tie.
  EXPECT_EQ(roundTo((1LL << 60) + (1LL << 36) + 1, DType::Float32),
            0x1p60 + 0x1p37);
  EXPECT_EQ(roundTo(1 + 0x1p-8 + 0x1p-40, DType::BFloat16), 1 + 0x1p-7);
  EXPECT_EQ(roundTo(2049, DType::Float16), 2048);
  EXPECT_EQ(roundTo(65519, DType::Float16), 65504);
  EXPECT_EQ(roundTo(65520, DType::Float16), INFINITY);
  EXPECT_EQ(convert(-0.0, DType::BFloat16), "-0.0");
  EXPECT_EQ(convert(Complex(1e300, 16777217), DType::Complex64),
            "(inf+16777216j)");
}

/// R5.
TEST(Scalar, IgnoresTheRoundingMode) {
  auto convertAll = [] {
    return convert(0.1, DType::Float32) + convert(0.7, DType::Float16) +
           convert(-0.7, DType::BFloat16) + convert(1e300, DType::Float32) +
           convert(INT64_MAX - 1, DType::Float64) +
           convert(16777217, DType::Float32) +
           convert(Complex(0.1, -0.7), DType::Complex64) +
           show(Scalar::parse("0.1")) + show(Scalar::parse("-0.7+1e-320j"));
  };
  std::string expected = convertAll();
  for (int mode : {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    std::string actual = convertAll();
    int modeAfter = std::fegetround();
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(actual, expected);
    EXPECT_EQ(modeAfter, mode);
  }
}

TEST(Scalar, ToBoolIsTrueUnlessZero) {
  EXPECT_EQ(convert(256, DType::Bool), "true");
  EXPECT_EQ(convert(NAN, DType::Bool), "true");
  EXPECT_EQ(convert(Complex(0, 1e-300), DType::Bool), "true");
  EXPECT_EQ(convert(-0.0, DType::Bool), "false");
}

TEST(Scalar, ComplexToRealNeedsNoImaginaryPart) {
  EXPECT_EQ(convert(Complex(2.5, -0.0), DType::Int8), "2");
  EXPECT_EQ(convert(Complex(1, 2), DType::Float32),
            "value does not fit: (1+2j) has an imaginary part, which float32 "
            "cannot hold");
  EXPECT_FALSE(fits(Complex(1, NAN), DType::Float64));
}

TEST(Scalar, ParsesText) {
  const std::pair<const char *, const char *> cases[] = {
      {" +9007199254740993\r\n", "9007199254740993"},
      {"-123456789012345678901234567890", "-123456789012345678901234567890"},
      {"010", "10"},
      {"1E3", "1000.0"},
      {"-.5", "-0.5"},
      {"1e999", "inf"},
      {"-Infinity", "-inf"},
      {"NaN", "nan"},
      {"FALSE", "false"},
      {"2j", "(0+2j)"},
      {"(-0-1j)", "(-0-1j)"},
      {"(1e+20-1e-05J)", "(1e+20-1e-05j)"},
      {"(nan+infj)", "(nan+infj)"}};
  for (auto [text, expected] : cases)
    EXPECT_EQ(show(Scalar::parse(text)), expected);
}

TEST(Scalar, QuotesWhatIsNoNumber) {
  for (std::string text : {"", " ", "12x", "1,5", "0x10", "0x1p3", "1_000",
                           "--1", "1e", ".", "1 2", "infinit", "nan(1)",
                           "-true", "(1)", "(1+2j", "1+2j)", "1+-2j", "j"})
    EXPECT_EQ(show(Scalar::parse(text)).find('"' + text + "\" is not a number"),
              0U);
}

TEST(Scalar, ReadsAttributes) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::Builder builder(&context);
  mlir::Attribute byte = builder.getI8IntegerAttr(-1);
  EXPECT_EQ(show(Scalar::fromAttribute(byte)), "-1");
  EXPECT_EQ(show(Scalar::fromAttribute(byte, builder.getI8Type())), "255");
  EXPECT_EQ(show(Scalar::fromAttribute(builder.getBoolAttr(true))), "true");
  EXPECT_EQ(show(Scalar::fromAttribute(builder.getF16FloatAttr(1.5))), "1.5");
  EXPECT_EQ(show(Scalar::fromAttribute(builder.getI32TensorAttr({-7}))), "-7");
  EXPECT_FALSE(llvm::expectedToOptional(
      Scalar::fromAttribute(builder.getI32TensorAttr({7, 7}))));

  for (const Scalar &value :
       {Scalar(false), Scalar(UINT64_MAX), Scalar(INT64_MIN), Scalar(-0.0),
        Scalar(-INFINITY), Scalar(Complex(0.1, -0.0))})
    EXPECT_EQ(show(Scalar::fromAttribute(value.toAttribute(&context))),
              value.toString());
}
