//===- ThreadOperands.cpp - What a GPU thread reads and writes ------------===//

#include "ThreadOperands.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "subfloor/Runtime/ABI.h"

using namespace mlir;
using namespace subfloor;
using exec::InputKind;

constexpr unsigned kGlobalAddressSpace = 1, kSharedAddressSpace = 3;

ThreadOperands::ThreadOperands(ImplicitLocOpBuilder &builder,
                               gpu::GPUFuncOp function, exec::KernelOp kernel,
                               unsigned wideLanes, ThreadStep variant)
    : builder(builder), function(function), operands(kernel), variant(variant),
      lanes(isNarrow() ? 1 : wideLanes),
      pointerType(LLVM::LLVMPointerType::get(builder.getContext(),
                                             kGlobalAddressSpace)) {
  addParameters();
}

//===----------------------------------------------------------------------===//
// Parameters and addresses
//===----------------------------------------------------------------------===//

void ThreadOperands::addParameters() {
  auto add = [&](Type type) {
    return function.front().addArgument(type, builder.getLoc());
  };
  failures = add(pointerType);
  for (auto [index, type] : llvm::enumerate(operands.types)) {
    Parameters &own = parameters.emplace_back();
    if (operands.kinds[index] != InputKind::Value)
      own.address = add(pointerType);
    if (operands.isArray(index)) {
      own.stride = add(builder.getI64Type());
      arrays.push_back(index);
    } else {
      own.value = add(getStorageType(type, 1));
    }
  }
  Type word = builder.getI32Type();
  for (Value *parameter : {&numSteps, &marks, &numInnerLoops})
    *parameter = add(word);

  auto getRows = [](Type type, size_t columns) {
    return LLVM::LLVMArrayType::get(LLVM::LLVMArrayType::get(type, columns),
                                    runtime::kMaxInnerLoops);
  };
  tableType = LLVM::LLVMStructType::getLiteral(
      builder.getContext(),
      {getRows(word, 3), getRows(builder.getI64Type(), arrays.size())});
  table = add(LLVM::LLVMPointerType::get(builder.getContext()));
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), {}));
  function.setArgAttrs(
      function.getNumArguments() - 1,
      {builder.getNamedAttr(LLVM::LLVMDialect::getByValAttrName(),
                            TypeAttr::get(tableType)),
       builder.getNamedAttr(LLVM::LLVMDialect::getAlignAttrName(),
                            builder.getI64IntegerAttr(alignof(int64_t)))});
}

Expr ThreadOperands::readTable(Type type, ArrayRef<LLVM::GEPArg> indices) {
  return {builder,
          LLVM::LoadOp::create(builder, type,
                               LLVM::GEPOp::create(builder, table.getType(),
                                                   tableType, table, indices))};
}

Expr ThreadOperands::readStride(LLVM::GEPArg loop, unsigned operand) {
  auto column =
      static_cast<int32_t>(llvm::find(arrays, operand) - arrays.begin());
  return readTable(builder.getI64Type(), {0, 1, loop, column});
}

Expr ThreadOperands::isMarked(unsigned input) {
  return (Expr(builder, marks) & (1 << input)) != 0;
}

Value ThreadOperands::advance(Value address, Expr bytes) {
  return LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(), address,
                             Value(bytes));
}

/// Turns the linear index of each step, in the loops from `firstLoop` outward,
/// into addresses of the arrays in `which`. Dividing it by the size of an inner
/// loop gives the index along that loop as the remainder, and the last quotient
/// is the index along the outermost. The table has a multiplier and a shift for
/// each size, so no division is needed.
SmallVector<ThreadOperands::Addresses>
ThreadOperands::locate(ArrayRef<Value> steps, ArrayRef<unsigned> which,
                       unsigned firstLoop) {
  // The loop carries, for each step, the quotient and the offset into each
  // array.
  size_t group = 1 + which.size();
  // Gathering finds many addresses, and its inputs are small enough for offsets
  // of 32 bits.
  unsigned width = variant == ThreadStep::Gathering ? 32 : 64;
  Value zero = arith::ConstantIntOp::create(builder, 0, width);
  SmallVector<Value> state(steps.size() * group, zero);
  for (auto [i, step] : llvm::enumerate(steps))
    state[i * group] = step;

  Expr count(builder, numInnerLoops);
  Value first = count.like(firstLoop), one = count.like(1);
  auto loop = scf::ForOp::create(builder, first, count, one, state);
  auto noUnrolling = LLVM::LoopUnrollAttr::get(
      builder.getContext(), /*disable=*/builder.getBoolAttr(true), {}, {}, {},
      {}, {}, {});
  loop->setAttr("loop_annotation",
                LLVM::LoopAnnotationAttr::get(builder.getContext(), {}, {}, {},
                                              noUnrolling, {}, {}, {}, {}, {},
                                              {}, {}, {}, {}, {}, {}));
  builder.setInsertionPointToStart(loop.getBody());
  Value dim = loop.getInductionVar();
  auto readDivider = [&](int32_t field) {
    return readTable(builder.getI32Type(), {0, 0, dim, field});
  };
  Expr size = readDivider(0), shift = readDivider(1),
       multiplier = readDivider(2);
  state.assign(loop.getRegionIterArgs().begin(),
               loop.getRegionIterArgs().end());
  for (size_t i = 0; i < state.size(); i += group) {
    Expr step(builder, state[i]);
    Expr product = (step.resize(64) * multiplier.resize(64) >> 32).resize(32);
    Expr outer = (product + step) >> shift;
    Expr index = (step - outer * size).resize(width);
    state[i] = outer;
    for (auto [array, operand] : llvm::enumerate(which)) {
      Expr stride = readStride(dim, operand).resize(width);
      state[i + 1 + array] =
          index * stride + Expr(builder, state[i + 1 + array]);
    }
  }
  scf::YieldOp::create(builder, state);
  builder.setInsertionPointAfter(loop);

  SmallVector<Addresses> addresses;
  for (size_t i = 0; i < state.size(); i += group) {
    Addresses &own = addresses.emplace_back(
        llvm::map_range(parameters, std::mem_fn(&Parameters::address)));
    Expr index = Expr(builder, loop.getResult(i)).resize(width);
    for (auto [array, operand] : llvm::enumerate(which)) {
      Expr offset =
          index * Expr(builder, parameters[operand].stride).resize(width) +
          Expr(builder, loop.getResult(i + 1 + array));
      own[operand] =
          advance(own[operand], offset.resize(64, /*isSigned=*/true));
    }
  }
  return addresses;
}

/// Returns the steps of this thread, and goes on only if it has any.
SmallVector<Value> ThreadOperands::spreadSteps(Expr block, Expr thread) {
  unsigned count = isNarrow() ? runtime::kNarrowSteps : runtime::kWideSteps;
  Expr first = block * (count * runtime::kThreadsPerBlock) + thread;
  Expr limit(builder, numSteps);
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, first.isBelow(limit)).thenBlock());
  SmallVector<Value> steps;
  for (unsigned i = 0; i < count; ++i) {
    // Past the end, a thread repeats its first step.
    Expr step = first + i * runtime::kThreadsPerBlock;
    steps.push_back(step.isBelow(limit).select(step, first));
  }
  return steps;
}

//===----------------------------------------------------------------------===//
// Steps within rows
//===----------------------------------------------------------------------===//

unsigned ThreadOperands::getAlignment(Type element, bool allLanes) const {
  return allLanes && !isNarrow()
             ? runtime::kWideAlignment
             : getStorageType(element, 1).getElementTypeBitWidth() / 8;
}

/// Returns a storage vector.
Value ThreadOperands::read(unsigned input, Value address, bool allLanes) {
  Type type = operands.types[input];
  return LLVM::LoadOp::create(builder,
                              getStorageType(type, allLanes ? lanes : 1),
                              address, getAlignment(type, allLanes));
}

Value ThreadOperands::loadSingle(unsigned input) {
  Value stored = parameters[input].value;
  if (Value address = parameters[input].address) {
    Expr bits(builder,
              LLVM::PtrToIntOp::create(builder, builder.getI64Type(), address));
    stored = (bits == 0).branch(
        [&] { return Values{stored}; },
        [&] { return Values{read(input, address, /*allLanes=*/false)}; })[0];
  }
  return scalarFromStorage(builder, stored, operands.types[input]);
}

/// A marked input is constant along the row.
Value ThreadOperands::load(unsigned input, Value address) {
  Type type = operands.types[input];
  auto readOne = [&] {
    return scalarFromStorage(builder, read(input, address, /*allLanes=*/false),
                             type);
  };
  auto readAll = [&] { return read(input, address, /*allLanes=*/true); };
  if (!operands.varies(input, variant == ThreadStep::Uniform))
    return readOne();
  if (operands.kinds[input] == InputKind::Array || lanes == 1)
    return fromStorage(builder, readAll(), type);
  return fromStorage(
      builder,
      isMarked(input).branch(
          [&] { return Values{toStorage(builder, readOne(), type, lanes)}; },
          [&] { return Values{readAll()}; })[0],
      type);
}

SmallVector<ThreadOperands::Step>
ThreadOperands::readRows(ArrayRef<Value> indices) {
  SmallVector<Step> steps;
  for (Addresses &addresses : locate(indices, arrays)) {
    Step &step = steps.emplace_back(Step{addresses, singles});
    for (auto [input, value] : llvm::enumerate(step.inputs))
      if (!value)
        value = load(input, addresses[input]);
  }
  return steps;
}

//===----------------------------------------------------------------------===//
// Steps across the ends of rows
//===----------------------------------------------------------------------===//

/// Reads each lane of a step from an address of its own, into a storage vector.
Value ThreadOperands::gather(unsigned input, Expr step) {
  SmallVector<Value> elements, parts;
  for (unsigned lane = 0; lane < lanes; ++lane)
    elements.push_back(step * lanes + lane);
  for (Addresses &addresses : locate(elements, input)) {
    Expr element(builder, read(input, addresses[input], /*allLanes=*/false));
    for (unsigned part = 0; part < element.getLanes(); ++part)
      parts.push_back(element[part]);
  }
  return vector::FromElementsOp::create(
      builder, getStorageType(operands.types[input], lanes), parts);
}

/// A marked input is gathered. The other arrays are contiguous as a whole, so
/// the ends of rows do not concern them.
SmallVector<ThreadOperands::Step>
ThreadOperands::readAcrossRows(ArrayRef<Value> indices) {
  SmallVector<Step> steps;
  for (Value index : indices) {
    Step &step =
        steps.emplace_back(Step{Addresses(parameters.size()), singles});
    for (unsigned array : arrays)
      step.addresses[array] =
          advance(parameters[array].address,
                  Expr(builder, index).resize(64) *
                      (lanes * getElementBytes(operands.types[array])));
  }
  for (unsigned input = 0; input < operands.numInputs; ++input) {
    if (singles[input])
      continue;
    ValueRange stored = isMarked(input).branch(
        [&] {
          return llvm::map_to_vector<2>(indices, [&](Value index) {
            return gather(input, {builder, index});
          });
        },
        [&] {
          return llvm::map_to_vector<2>(steps, [&](const Step &step) {
            return read(input, step.addresses[input], /*allLanes=*/true);
          });
        });
    for (auto [step, value] : llvm::zip_equal(steps, stored))
      step.inputs[input] = fromStorage(builder, value, operands.types[input]);
  }
  return steps;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// A spare element after each row puts those of a column in different banks.
constexpr unsigned kTilePitch = runtime::kTileSide + 1;

/// The shared memory that the inputs take turns to pass through.
LLVM::GlobalOp ThreadOperands::createTile() {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(function);
  unsigned widest = operands.getElementSizes().second;
  return LLVM::GlobalOp::create(
      builder,
      LLVM::LLVMArrayType::get(builder.getI8Type(),
                               uint64_t{runtime::kTileSide} * kTilePitch *
                                   widest),
      /*isConstant=*/false, LLVM::Linkage::Internal,
      (function.getName() + "_tile").str(), Attribute(),
      runtime::kWideAlignment, kSharedAddressSpace);
}

/// Each thread of the block gives the elements at its places (x, y), and gets
/// those at (y, x).
ThreadOperands::Values ThreadOperands::transpose(ArrayRef<Value> elements,
                                                 LLVM::GlobalOp tile, Expr x,
                                                 ArrayRef<Expr> ys) {
  auto type = cast<VectorType>(elements.front().getType());
  unsigned alignment = type.getElementTypeBitWidth() / 8;
  Value start = LLVM::AddressOfOp::create(builder, tile);
  auto getAddress = [&](Expr row, Expr column) {
    return LLVM::GEPOp::create(builder, start.getType(), type, start,
                               Value(row * kTilePitch + column));
  };
  for (auto [element, y] : llvm::zip_equal(elements, ys))
    LLVM::StoreOp::create(builder, element, getAddress(y, x), alignment);
  gpu::BarrierOp::create(builder);
  return llvm::map_to_vector<2>(ys, [&](Expr y) -> Value {
    return LLVM::LoadOp::create(builder, type, getAddress(x, y), alignment);
  });
}

/// The two innermost loops span a tile, and each block has a whole one. A warp
/// takes a row of it. A marked input comes with those two loops exchanged, so
/// that a warp reads neighbours in memory, and is then transposed.
SmallVector<ThreadOperands::Step> ThreadOperands::readTile(Expr block,
                                                           Expr thread) {
  constexpr unsigned kRowsAtOnce =
      runtime::kThreadsPerBlock / runtime::kTileSide;
  Addresses corner = locate(Value(block), arrays, /*firstLoop=*/2).front();
  Expr x = thread & (runtime::kTileSide - 1);
  SmallVector<Expr> ys;
  SmallVector<Step> steps;
  for (unsigned i = 0; i < runtime::kNarrowSteps; ++i) {
    Expr y = ys.emplace_back(thread / runtime::kTileSide + i * kRowsAtOnce);
    Step &step = steps.emplace_back(Step{corner, singles});
    for (unsigned array : arrays) {
      Expr along = x.resize(64) * readStride(0, array);
      step.addresses[array] = advance(advance(corner[array], along),
                                      y.resize(64) * readStride(1, array));
    }
  }

  LLVM::GlobalOp tile = createTile();
  // All loads are under way before the first barrier.
  SmallVector<std::pair<unsigned, Values>> loaded;
  for (unsigned input = 0; input < operands.numInputs; ++input)
    if (!singles[input])
      loaded.emplace_back(
          input, llvm::map_to_vector<2>(steps, [&](const Step &step) {
            return read(input, step.addresses[input], /*allLanes=*/false);
          }));
  for (const std::pair<unsigned, Values> &each : loaded) {
    unsigned input = each.first;
    ValueRange stored = isMarked(input).branch(
        [&] {
          // Other threads may still be reading an earlier input's tile.
          if (input != loaded.front().first)
            gpu::BarrierOp::create(builder);
          return transpose(each.second, tile, x, ys);
        },
        [&] { return each.second; });
    for (auto [step, value] : llvm::zip_equal(steps, stored))
      step.inputs[input] = fromStorage(builder, value, operands.types[input]);
  }
  return steps;
}

//===----------------------------------------------------------------------===//
// The steps of a thread
//===----------------------------------------------------------------------===//

SmallVector<ThreadOperands::Step> ThreadOperands::readSteps() {
  // These are read once for all steps. So LLVM finds that the work on such a
  // divisor, above all its reciprocal, is the same for each, and does it once.
  for (unsigned input = 0; input < operands.numInputs; ++input)
    singles.push_back(operands.isArray(input) ? Value() : loadSingle(input));

  auto narrow = [&](Value id) {
    return Expr(builder, id).cast<arith::IndexCastUIOp>(builder.getI32Type());
  };
  Expr block = narrow(gpu::BlockIdOp::create(builder, gpu::Dimension::x));
  Expr thread = narrow(gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  if (variant == ThreadStep::Transposing)
    return readTile(block, thread);
  SmallVector<Value> indices = spreadSteps(block, thread);
  return variant == ThreadStep::Gathering ? readAcrossRows(indices)
                                          : readRows(indices);
}

void ThreadOperands::write(const Step &step, unsigned index, Value value) {
  unsigned output = operands.numInputs + index;
  Expr stored(builder, value);
  // Where a store narrows a register that holds a float, ptxas converts its
  // value and does not take its bits. Adding a zero that LLVM cannot foresee
  // makes the register an integer.
  if (lanes == 1 && !stored.isFloat())
    stored = stored + (Expr(builder, numSteps) >> 31).resize(stored.getWidth());
  LLVM::StoreOp::create(
      builder, stored, step.addresses[output],
      getAlignment(operands.types[output], /*allLanes=*/true));
}

/// A trap would ruin the context, so each check sets a byte for the host.
void ThreadOperands::reportFailure(unsigned index) {
  LLVM::StoreOp::create(
      builder, arith::ConstantIntOp::create(builder, 1, 8),
      LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(), failures,
                          LLVM::GEPArg(static_cast<int32_t>(index))));
}
