; A panic's report, through the call behind CUDA's `assert`, which adds the block and the thread.
; The text is built in the thread's own memory, and is cut where that ends.

@__oxide_panic.function = private constant [6 x i8] c"panic\00"
@__oxide_panic.verb = private constant [12 x i8] c": panicked: "

declare void @__assertfail(ptr, ptr, i32, ptr, i64)
declare void @llvm.trap()

; Each of these three adds to the text, and returns its new length.
define internal i32 @__oxide_panic.byte(ptr %text, i32 %len, i8 %byte) {
  %at = getelementptr i8, ptr %text, i32 %len
  store i8 %byte, ptr %at
  %has_room = icmp ult i32 %len, 382
  %step = zext i1 %has_room to i32
  %next = add i32 %len, %step
  ret i32 %next
}

define internal i32 @__oxide_panic.number(ptr %text, i32 %start, i64 %number) noinline optsize {
entry:
  br label %measure
measure:
  %power = phi i64 [1, %entry], [%larger, %measure]
  %lead = udiv i64 %number, %power
  %larger = mul i64 %power, 10
  %is_long = icmp ugt i64 %lead, 9
  br i1 %is_long, label %measure, label %digit
digit:
  %place = phi i64 [%power, %measure], [%lower, %digit]
  %len = phi i32 [%start, %measure], [%next, %digit]
  %upper = udiv i64 %number, %place
  %value = urem i64 %upper, 10
  %narrow = trunc i64 %value to i8
  %byte = add i8 %narrow, 48
  %next = call i32 @__oxide_panic.byte(ptr %text, i32 %len, i8 %byte)
  %lower = udiv i64 %place, 10
  %is_last = icmp eq i64 %lower, 0
  br i1 %is_last, label %exit, label %digit
exit:
  ret i32 %next
}

; The first `%holes` of the string's `{}`s stand for `%a` and `%b`.
define internal i32 @__oxide_panic.string(ptr %text, i32 %start, ptr %string, i64 %count, i64 %a, i64 %b, i32 %holes) noinline optsize {
entry:
  br label %test
test:
  %at = phi i64 [0, %entry], [%after_byte, %plain], [%after_hole, %hole]
  %len = phi i32 [%start, %entry], [%with_byte, %plain], [%with_number, %hole]
  %filled = phi i32 [0, %entry], [%filled, %plain], [%more_filled, %hole]
  %is_done = icmp uge i64 %at, %count
  br i1 %is_done, label %exit, label %next
next:
  %address = getelementptr i8, ptr %string, i64 %at
  %byte = load i8, ptr %address
  %opens = icmp eq i8 %byte, 123
  %may_fill = icmp ult i32 %filled, %holes
  %is_hole = and i1 %opens, %may_fill
  br i1 %is_hole, label %hole, label %plain
plain:
  %with_byte = call i32 @__oxide_panic.byte(ptr %text, i32 %len, i8 %byte)
  %after_byte = add i64 %at, 1
  br label %test
hole:
  %is_first = icmp eq i32 %filled, 0
  %number = select i1 %is_first, i64 %a, i64 %b
  %with_number = call i32 @__oxide_panic.number(ptr %text, i32 %len, i64 %number)
  %after_hole = add i64 %at, 2
  %more_filled = add i32 %filled, 1
  br label %test
exit:
  ret i32 %len
}

; The text is the file's name, a NUL, and then `file:line:column: panicked: message`.
define linkonce_odr void @__oxide_report_panic(ptr %file, i64 %file_len, i32 %line, i32 %column, ptr %message, i64 %len, i64 %a, i64 %b, i32 %holes) noinline noreturn cold {
  %text = alloca [384 x i8]
  %is_long = icmp ugt i64 %file_len, 64
  %short_len = select i1 %is_long, i64 64, i64 %file_len
  %skipped = sub i64 %file_len, %short_len
  %short = getelementptr i8, ptr %file, i64 %skipped
  %name = call i32 @__oxide_panic.string(ptr %text, i32 0, ptr %short, i64 %short_len, i64 0, i64 0, i32 0)
  %start = call i32 @__oxide_panic.byte(ptr %text, i32 %name, i8 0)
  %with_file = call i32 @__oxide_panic.string(ptr %text, i32 %start, ptr %file, i64 %file_len, i64 0, i64 0, i32 0)
  %before_line = call i32 @__oxide_panic.byte(ptr %text, i32 %with_file, i8 58)
  %wide_line = zext i32 %line to i64
  %with_line = call i32 @__oxide_panic.number(ptr %text, i32 %before_line, i64 %wide_line)
  %before_column = call i32 @__oxide_panic.byte(ptr %text, i32 %with_line, i8 58)
  %wide_column = zext i32 %column to i64
  %with_column = call i32 @__oxide_panic.number(ptr %text, i32 %before_column, i64 %wide_column)
  %has_message = icmp ne i64 %len, 0
  %verb_len = select i1 %has_message, i64 12, i64 10
  %with_verb = call i32 @__oxide_panic.string(ptr %text, i32 %with_column, ptr @__oxide_panic.verb, i64 %verb_len, i64 0, i64 0, i32 0)
  %end = call i32 @__oxide_panic.string(ptr %text, i32 %with_verb, ptr %message, i64 %len, i64 %a, i64 %b, i32 %holes)
  call i32 @__oxide_panic.byte(ptr %text, i32 %end, i8 0)
  %report = getelementptr i8, ptr %text, i32 %start
  call void @__assertfail(ptr %report, ptr %text, i32 %line, ptr @__oxide_panic.function, i64 1)
  call void @llvm.trap()
  unreachable
}
