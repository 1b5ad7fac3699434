; C's string functions. Each is linked in only where it is used.

define linkonce_odr i32 @memcmp(ptr %left, ptr %right, i64 %len) {
entry:
  br label %test
test:
  %at = phi i64 [0, %entry], [%next, %compare]
  %done = icmp eq i64 %at, %len
  br i1 %done, label %exit, label %compare
compare:
  %left.at = getelementptr i8, ptr %left, i64 %at
  %right.at = getelementptr i8, ptr %right, i64 %at
  %left.byte = load i8, ptr %left.at
  %right.byte = load i8, ptr %right.at
  %left.wide = zext i8 %left.byte to i32
  %right.wide = zext i8 %right.byte to i32
  %difference = sub i32 %left.wide, %right.wide
  %next = add i64 %at, 1
  %same = icmp eq i32 %difference, 0
  br i1 %same, label %test, label %exit
exit:
  %result = phi i32 [0, %test], [%difference, %compare]
  ret i32 %result
}

define linkonce_odr i32 @bcmp(ptr %left, ptr %right, i64 %len) {
  %result = call i32 @memcmp(ptr %left, ptr %right, i64 %len)
  ret i32 %result
}

define linkonce_odr i64 @strlen(ptr %text) {
entry:
  br label %loop
loop:
  %len = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr i8, ptr %text, i64 %len
  %byte = load i8, ptr %at
  %next = add i64 %len, 1
  %done = icmp eq i8 %byte, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %len
}

define linkonce_odr ptr @memcpy(ptr %to, ptr %from, i64 %len) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 %len, i1 false)
  ret ptr %to
}

define linkonce_odr ptr @memmove(ptr %to, ptr %from, i64 %len) {
  call void @llvm.memmove(ptr %to, ptr %from, i64 %len, i1 false)
  ret ptr %to
}

define linkonce_odr ptr @memset(ptr %to, i32 %value, i64 %len) {
  %byte = trunc i32 %value to i8
  call void @llvm.memset(ptr %to, i8 %byte, i64 %len, i1 false)
  ret ptr %to
}

@line = private unnamed_addr constant [4 x i8] c"%s\0A\00"
declare i32 @vprintf(ptr, ptr)

define linkonce_odr i32 @puts(ptr %text) {
  %arguments = alloca ptr
  store ptr %text, ptr %arguments
  call i32 @vprintf(ptr @line, ptr %arguments)
  ret i32 0
}
