// The functions that LLVM has no op for, on the CPU and on the virtual GPU. Results are in thousandths.

// RUN: oxide-run %s --call floats --arg 'f32[1]=0.5' | oxide-filecheck %s
// RUN: oxide-run %s --call floats --arg 'f32[1]=0.5' --device=virtual | oxide-filecheck %s
// RUN: oxide-run %s --call others | oxide-filecheck %s --check-prefix=OTHERS

!t = tensor<1xf32>

// CHECK: 1047 524 481 464 549 794 1128 520 480 649 -301 405 1414 521 546 462 785 0 1317
func.func @floats(%x: !t) -> tensor<19xi32> {
  %acos = math.acos %x : !t
  %asin = math.asin %x : !t
  %asinh = math.asinh %x : !t
  %atan = math.atan %x : !t
  %atanh = math.atanh %x : !t
  %cbrt = math.cbrt %x : !t
  %cosh = math.cosh %x : !t
  %erf = math.erf %x : !t
  %erfc = math.erfc %x : !t
  %expm1 = math.expm1 %x : !t
  %log10 = math.log10 %x : !t
  %log1p = math.log1p %x : !t
  %rsqrt = math.rsqrt %x : !t
  %sinh = math.sinh %x : !t
  %tan = math.tan %x : !t
  %tanh = math.tanh %x : !t
  %atan2 = math.atan2 %x, %x : !t
  %even = math.roundeven %x : !t
  %two = arith.constant dense<2.0> : !t
  %acosh = math.acosh %two : !t
  %all = tensor.concat dim(0) %acos, %asin, %asinh, %atan, %atanh, %cbrt, %cosh, %erf, %erfc, %expm1, %log10, %log1p,
      %rsqrt, %sinh, %tan, %tanh, %atan2, %even, %acosh
    : (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t) -> tensor<19xf32>
  %thousand = arith.constant dense<1000.0> : tensor<19xf32>
  %scaled = arith.mulf %all, %thousand : tensor<19xf32>
  %rounded = math.round %scaled : tensor<19xf32>
  %whole = arith.fptosi %rounded : tensor<19xf32> to tensor<19xi32>
  return %whole : tensor<19xi32>
}

// OTHERS: 243 -1 0 1
// OTHERS-NEXT: 243 -1 0.25 1
// OTHERS-NEXT: true false false
// OTHERS-NEXT: false true false
// OTHERS-NEXT: false false true
// OTHERS-NEXT: 0.76
func.func @others() -> (tensor<4xi32>, tensor<4xf64>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, f16) {
  %bases = arith.constant dense<[3, -1, 2, 0]> : tensor<4xi32>
  %powers = arith.constant dense<[5, -3, -2, 0]> : tensor<4xi32>
  %whole = math.ipowi %bases, %powers : tensor<4xi32>
  %wide = arith.sitofp %bases : tensor<4xi32> to tensor<4xf64>
  %real = math.fpowi %wide, %powers : tensor<4xf64>, tensor<4xi32>
  %kinds = arith.constant dense<[1.0, 0xFF800000, 0x7FC00000]> : tensor<3xf32>
  %finite = math.isfinite %kinds : tensor<3xf32>
  %infinite = math.isinf %kinds : tensor<3xf32>
  %nan = math.isnan %kinds : tensor<3xf32>
  %ones = arith.constant dense<1.0> : vector<2xf16>
  %both = math.tanh %ones : vector<2xf16>
  %c1 = arith.constant 1 : i32
  %half = llvm.extractelement %both[%c1 : i32] : vector<2xf16>
  %unused = ub.poison : memref<?xf32>
  return %whole, %real, %finite, %infinite, %nan, %half : tensor<4xi32>, tensor<4xf64>, tensor<3xi1>, tensor<3xi1>, tensor<3xi1>, f16
}
