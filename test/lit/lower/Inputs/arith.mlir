// Arithmetic that LLVM has no single instruction for.

func.func @divisions() {
  %min = arith.constant -128 : i8
  %minus7 = arith.constant -7 : i8
  %three = arith.constant 3 : i8
  %0 = arith.ceildivsi %min, %three : i8
  %want1 = arith.constant -42 : i8
  %ok1 = arith.cmpi eq, %0, %want1 : i8
  cf.assert %ok1, "expected -42"
  %1 = arith.floordivsi %three, %minus7 : i8
  %want2 = arith.constant -1 : i8
  %ok2 = arith.cmpi eq, %1, %want2 : i8
  cf.assert %ok2, "expected -1"
  %2 = arith.ceildivsi %min, %minus7 : i8
  %want3 = arith.constant 19 : i8
  %ok3 = arith.cmpi eq, %2, %want3 : i8
  cf.assert %ok3, "expected 19"
  %3 = arith.ceildivui %minus7, %min : i8
  %want4 = arith.constant 2 : i8
  %ok4 = arith.cmpi eq, %3, %want4 : i8
  cf.assert %ok4, "expected 2"
  %two = arith.constant 2 : i100
  %minus3 = arith.constant -3 : i100
  %4 = arith.floordivsi %two, %minus3 : i100
  %want5 = arith.constant -1 : i100
  %ok5 = arith.cmpi eq, %4, %want5 : i100
  cf.assert %ok5, "expected -1"
  return
}

func.func @extended() {
  %a = arith.constant -3 : index
  %b = arith.constant 5 : index
  %signed:2 = arith.mulsi_extended %a, %b : index
  %want6 = arith.constant -1 : index
  %ok6 = arith.cmpi eq, %signed#1, %want6 : index
  cf.assert %ok6, "expected -1"
  %unsigned:2 = arith.mului_extended %a, %b : index
  %want7 = arith.constant -15 : index
  %ok7 = arith.cmpi eq, %unsigned#0, %want7 : index
  cf.assert %ok7, "expected -15"
  %want8 = arith.constant 4 : index
  %ok8 = arith.cmpi eq, %unsigned#1, %want8 : index
  cf.assert %ok8, "expected 4"
  %sum, %carry = arith.addui_extended %a, %b : index, i1
  cf.assert %carry, "expected a carry"
  return
}

// 2049 lies halfway between the f16s 2048 and 2050, and 1e6 beyond the greatest.
func.func @rounding_modes() {
  %tie = arith.constant 2049.0 : f32
  %negative = arith.constant -2049.5 : f32
  %huge = arith.constant 1.0e6 : f32
  %0 = arith.truncf %tie : f32 to f16
  %want9 = arith.constant 2048.0 : f16
  %ok9 = arith.cmpf oeq, %0, %want9 : f16
  cf.assert %ok9, "expected 2048.0"
  %1 = arith.truncf %tie to_nearest_away : f32 to f16
  %want10 = arith.constant 2050.0 : f16
  %ok10 = arith.cmpf oeq, %1, %want10 : f16
  cf.assert %ok10, "expected 2050.0"
  %2 = arith.truncf %tie upward : f32 to f16
  %want11 = arith.constant 2050.0 : f16
  %ok11 = arith.cmpf oeq, %2, %want11 : f16
  cf.assert %ok11, "expected 2050.0"
  %3 = arith.truncf %negative upward : f32 to f16
  %want12 = arith.constant -2048.0 : f16
  %ok12 = arith.cmpf oeq, %3, %want12 : f16
  cf.assert %ok12, "expected -2048.0"
  %4 = arith.truncf %negative downward : f32 to f16
  %want13 = arith.constant -2050.0 : f16
  %ok13 = arith.cmpf oeq, %4, %want13 : f16
  cf.assert %ok13, "expected -2050.0"
  %5 = arith.truncf %huge toward_zero : f32 to f16
  %want14 = arith.constant 65504.0 : f16
  %ok14 = arith.cmpf oeq, %5, %want14 : f16
  cf.assert %ok14, "expected 65504.0"
  return
}

// 257 and 259 lie halfway between bf16s. An f32 cannot tell the third number from 257.
func.func @brain_floats() {
  %base = arith.constant 256.0 : bf16
  %one = arith.constant 1.0 : bf16
  %three = arith.constant 3.0 : bf16
  %past_the_tie = arith.constant -257.000000001 : f64
  %0 = arith.addf %base, %one : bf16
  %want15 = arith.constant 256.0 : bf16
  %ok15 = arith.cmpf oeq, %0, %want15 : bf16
  cf.assert %ok15, "expected 256.0"
  %1 = arith.addf %base, %three : bf16
  %want16 = arith.constant 260.0 : bf16
  %ok16 = arith.cmpf oeq, %1, %want16 : bf16
  cf.assert %ok16, "expected 260.0"
  %2 = call @narrow(%past_the_tie) : (f64) -> bf16
  %want17 = arith.constant -258.0 : bf16
  %ok17 = arith.cmpf oeq, %2, %want17 : bf16
  cf.assert %ok17, "expected -258.0"
  %nan = arith.constant 0x7FFFFFFFFFFFFFFF : f64
  %3 = call @narrow(%nan) : (f64) -> bf16
  %is_nan = arith.cmpf uno, %3, %3 : bf16
  cf.assert %is_nan, "expected a NaN"
  return
}

func.func @narrow(%x: f64) -> bf16 attributes {no_inline} {
  %0 = arith.truncf %x : f64 to bf16
  return %0 : bf16
}

func.func @vectors() {
  %a = arith.constant dense<[[1, 2], [-3, 4]]> : vector<2x2xindex>
  %zero = arith.constant dense<0> : vector<2x2xindex>
  %is_negative = arith.cmpi slt, %a, %zero : vector<2x2xindex>
  %square = arith.muli %a, %a : vector<2x2xindex>
  %chosen = arith.select %is_negative, %square, %a : vector<2x2xi1>, vector<2x2xindex>
  %bytes = arith.index_cast %chosen : vector<2x2xindex> to vector<2x2xi8>
  %buffer = memref.alloca() {alignment = 4} : memref<4xi8>
  %c0 = arith.constant 0 : index
  %as_vector = memref.view %buffer[%c0][] : memref<4xi8> to memref<vector<2x2xi8>>
  %as_word = memref.view %buffer[%c0][] : memref<4xi8> to memref<i32>
  memref.store %bytes, %as_vector[] : memref<vector<2x2xi8>>
  %word = memref.load %as_word[] : memref<i32>
  %want18 = arith.constant 0x04090201 : i32
  %ok18 = arith.cmpi eq, %word, %want18 : i32
  cf.assert %ok18, "expected 0x04090201"
  return
}

func.func @functions_of_floats() {
  %eight = arith.constant 8.0 : f64
  %three = math.log2 %eight : f64
  %again = math.exp2 %three : f64
  %cube = math.powf %again, %three : f64
  %0 = math.fma %cube, %three, %eight : f64
  %want19 = arith.constant 1544.0 : f64
  %ok19 = arith.cmpf oeq, %0, %want19 : f64
  cf.assert %ok19, "expected 1544.0"
  %half = arith.constant -2.5 : f16
  %1 = math.round %half : f16
  %want20 = arith.constant -3.0 : f16
  %ok20 = arith.cmpf oeq, %1, %want20 : f16
  cf.assert %ok20, "expected -3.0"
  return
}

func.func @main() -> i32 {
  call @divisions() : () -> ()
  call @extended() : () -> ()
  call @rounding_modes() : () -> ()
  call @brain_floats() : () -> ()
  call @vectors() : () -> ()
  call @functions_of_floats() : () -> ()
  %done = arith.constant 0 : i32
  return %done : i32
}
