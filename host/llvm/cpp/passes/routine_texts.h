// The IR of the short routines.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace irgym::texts {

// In these texts `$T` is the type, and `@self` the routine.

// It takes one turn for each bit of the quotient, and ends even if the divisor is 0.
constexpr llvm::StringLiteral DivideUnsigned = R"(
define { $T, $T } @self($T %n, $T %d) {
start:
  br label %align
align:
  %aligned = phi $T [ %d, %start ], [ %doubled, %double ]
  %bits = phi i32 [ 1, %start ], [ %more, %double ]
  %hasRoom = icmp sgt $T %aligned, 0
  br i1 %hasRoom, label %compare, label %turn
compare:
  %isBelow = icmp ult $T %aligned, %n
  br i1 %isBelow, label %double, label %turn
double:
  %doubled = add $T %aligned, %aligned
  %more = add i32 %bits, 1
  br label %align
turn:
  %rest = phi $T [ %n, %align ], [ %n, %compare ], [ %restNext, %next ]
  %part = phi $T [ %aligned, %align ], [ %aligned, %compare ], [ %halved, %next ]
  %left = phi i32 [ %bits, %align ], [ %bits, %compare ], [ %fewer, %next ]
  %quotient = phi $T [ 0, %align ], [ 0, %compare ], [ %quotientNext, %next ]
  %shifted = add $T %quotient, %quotient
  %fits = icmp uge $T %rest, %part
  br i1 %fits, label %subtract, label %next
subtract:
  %less = sub $T %rest, %part
  %raised = or disjoint $T %shifted, 1
  br label %next
next:
  %restNext = phi $T [ %rest, %turn ], [ %less, %subtract ]
  %quotientNext = phi $T [ %shifted, %turn ], [ %raised, %subtract ]
  %halved = lshr $T %part, 1
  %fewer = add i32 %left, -1
  %isDone = icmp eq i32 %fewer, 0
  br i1 %isDone, label %end, label %turn
end:
  %half = insertvalue { $T, $T } poison, $T %quotientNext, 0
  %both = insertvalue { $T, $T } %half, $T %restNext, 1
  ret { $T, $T } %both
})";

// `@other` is the unsigned one.
constexpr llvm::StringLiteral DivideSigned = R"(
declare { $T, $T } @other($T, $T)
define { $T, $T } @self($T %n, $T %d) {
  %nSign = ashr $T %n, $TOP
  %dSign = ashr $T %d, $TOP
  %nFlipped = xor $T %n, %nSign
  %dFlipped = xor $T %d, %dSign
  %nSize = sub $T %nFlipped, %nSign
  %dSize = sub $T %dFlipped, %dSign
  %sign = xor $T %nSign, %dSign
  %sizes = call { $T, $T } @other($T %nSize, $T %dSize)
  %qSize = extractvalue { $T, $T } %sizes, 0
  %rSize = extractvalue { $T, $T } %sizes, 1
  %qFlipped = xor $T %qSize, %sign
  %rFlipped = xor $T %rSize, %nSign
  %quotient = sub $T %qFlipped, %sign
  %rest = sub $T %rFlipped, %nSign
  %half = insertvalue { $T, $T } poison, $T %quotient, 0
  %both = insertvalue { $T, $T } %half, $T %rest, 1
  ret { $T, $T } %both
})";

constexpr llvm::StringLiteral Quotient = R"(
declare { $T, $T } @other($T, $T)
define $T @self($T %n, $T %d) {
  %both = call { $T, $T } @other($T %n, $T %d)
  %one = extractvalue { $T, $T } %both, 0
  ret $T %one
})";

constexpr llvm::StringLiteral Remainder = R"(
declare { $T, $T } @other($T, $T)
define $T @self($T %n, $T %d) {
  %both = call { $T, $T } @other($T %n, $T %d)
  %one = extractvalue { $T, $T } %both, 1
  ret $T %one
})";

// `@other` adds. Without a floating-point unit for the type, its values are passed as integers are.
constexpr llvm::StringLiteral Subtract = R"(
declare $T @other($T, $T)
define $T @self($T %a, $T %b) {
  %sign = shl $T 1, $TOP
  %negated = xor $T %b, %sign
  %sum = tail call $T @other($T %a, $T %negated)
  ret $T %sum
})";

constexpr llvm::StringLiteral FindByte = R"(
define ptr @self(ptr %bytes, i32 %wanted, i32 %size) {
start:
  %byte = and i32 %wanted, 255
  br label %turn
turn:
  %place = phi ptr [ %bytes, %start ], [ %after, %look ]
  %left = phi i32 [ %size, %start ], [ %fewer, %look ]
  %isDone = icmp eq i32 %left, 0
  br i1 %isDone, label %end, label %look
look:
  %narrow = load i8, ptr %place
  %seen = zext i8 %narrow to i32
  %after = getelementptr i8, ptr %place, i32 1
  %fewer = add i32 %left, -1
  %isFound = icmp eq i32 %seen, %byte
  br i1 %isFound, label %end, label %turn
end:
  %found = phi ptr [ null, %turn ], [ %place, %look ]
  ret ptr %found
})";

constexpr llvm::StringLiteral FindCharacter = R"(
define ptr @self(ptr %text, i32 %wanted) {
start:
  %byte = and i32 %wanted, 255
  br label %turn
turn:
  %place = phi ptr [ %text, %start ], [ %after, %next ]
  %narrow = load i8, ptr %place
  %seen = zext i8 %narrow to i32
  %isFound = icmp eq i32 %seen, %byte
  br i1 %isFound, label %end, label %next
next:
  %after = getelementptr i8, ptr %place, i32 1
  %isDone = icmp eq i32 %seen, 0
  br i1 %isDone, label %end, label %turn
end:
  %found = phi ptr [ %place, %turn ], [ null, %next ]
  ret ptr %found
})";

constexpr llvm::StringLiteral Length = R"(
define i32 @self(ptr %text) {
start:
  br label %turn
turn:
  %before = phi i32 [ -1, %start ], [ %index, %turn ]
  %index = add i32 %before, 1
  %place = getelementptr i8, ptr %text, i32 %index
  %seen = load i8, ptr %place
  %isDone = icmp eq i8 %seen, 0
  br i1 %isDone, label %end, label %turn
end:
  ret i32 %index
})";

// `$SIZE` is the parameter `%size`, or nothing. `$DONE` tests for that size, and `$END` is the value that ends both.
constexpr llvm::StringLiteral Compare = R"(
define i32 @self(ptr %a, ptr %b $SIZE) {
start:
  br label %turn
turn:
  %index = phi i32 [ 0, %start ], [ %further, %next ]
  %isDone = $DONE
  br i1 %isDone, label %end, label %look
look:
  %inA = getelementptr i8, ptr %a, i32 %index
  %inB = getelementptr i8, ptr %b, i32 %index
  %narrowA = load i8, ptr %inA
  %narrowB = load i8, ptr %inB
  %seenA = zext i8 %narrowA to i32
  %seenB = zext i8 %narrowB to i32
  %difference = sub i32 %seenA, %seenB
  %differs = icmp ne i32 %difference, 0
  br i1 %differs, label %end, label %next
next:
  %further = add i32 %index, 1
  %hasEnded = icmp eq i32 %seenA, $END
  br i1 %hasEnded, label %end, label %turn
end:
  %order = phi i32 [ 0, %turn ], [ %difference, %look ], [ 0, %next ]
  ret i32 %order
})";

// Firmware may count on aligned words being copied as words, as its library copies them.
constexpr llvm::StringLiteral Copy = R"(
define ptr @self(ptr %to, ptr %from, i32 %size) {
start:
  %toNumber = ptrtoint ptr %to to i32
  %fromNumber = ptrtoint ptr %from to i32
  %either = or i32 %toNumber, %fromNumber
  %low = shl i32 %either, 30
  %isAligned = icmp eq i32 %low, 0
  br i1 %isAligned, label %words, label %bytes
words:
  %done = phi i32 [ 0, %start ], [ %afterWord, %word ]
  %afterWord = add i32 %done, 4
  %hasWord = icmp ule i32 %afterWord, %size
  br i1 %hasWord, label %word, label %bytes
word:
  %fromWord = getelementptr i8, ptr %from, i32 %done
  %toWord = getelementptr i8, ptr %to, i32 %done
  %wide = load i32, ptr %fromWord, align 4
  store i32 %wide, ptr %toWord, align 4
  br label %words
bytes:
  %index = phi i32 [ 0, %start ], [ %done, %words ], [ %afterByte, %byte ]
  %isDone = icmp eq i32 %index, %size
  br i1 %isDone, label %end, label %byte
byte:
  %fromByte = getelementptr i8, ptr %from, i32 %index
  %toByte = getelementptr i8, ptr %to, i32 %index
  %narrow = load i8, ptr %fromByte
  store i8 %narrow, ptr %toByte
  %afterByte = add i32 %index, 1
  br label %bytes
end:
  ret ptr %to
})";

// `@other` copies from the lowest address up.
constexpr llvm::StringLiteral Move = R"(
declare ptr @other(ptr, ptr, i32)
define ptr @self(ptr %to, ptr %from, i32 %size) {
start:
  %toNumber = ptrtoint ptr %to to i32
  %fromNumber = ptrtoint ptr %from to i32
  %distance = sub i32 %toNumber, %fromNumber
  %overlaps = icmp ult i32 %distance, %size
  br i1 %overlaps, label %down, label %up
up:
  %same = tail call ptr @other(ptr %to, ptr %from, i32 %size)
  ret ptr %same
down:
  %left = phi i32 [ %size, %start ], [ %index, %down ]
  %index = add i32 %left, -1
  %fromByte = getelementptr i8, ptr %from, i32 %index
  %toByte = getelementptr i8, ptr %to, i32 %index
  %narrow = load i8, ptr %fromByte
  store i8 %narrow, ptr %toByte
  %isDone = icmp eq i32 %index, 0
  br i1 %isDone, label %end, label %down
end:
  ret ptr %to
})";

// It too writes aligned words as words.
constexpr llvm::StringLiteral Fill = R"(
define ptr @self(ptr %to, i32 %value, i32 %size) {
start:
  %narrow = trunc i32 %value to i8
  %masked = and i32 %value, 255
  %wide = mul i32 %masked, 16843009
  br label %turn
turn:
  %place = phi ptr [ %to, %start ], [ %afterWord, %word ], [ %afterByte, %byte ]
  %left = phi i32 [ %size, %start ], [ %lessWord, %word ], [ %lessByte, %byte ]
  %hasWord = icmp ugt i32 %left, 3
  br i1 %hasWord, label %align, label %tail
align:
  %number = ptrtoint ptr %place to i32
  %low = shl i32 %number, 30
  %isAligned = icmp eq i32 %low, 0
  br i1 %isAligned, label %word, label %byte
word:
  store i32 %wide, ptr %place, align 4
  %afterWord = getelementptr i8, ptr %place, i32 4
  %lessWord = add i32 %left, -4
  br label %turn
tail:
  %isDone = icmp eq i32 %left, 0
  br i1 %isDone, label %end, label %byte
byte:
  store i8 %narrow, ptr %place
  %afterByte = getelementptr i8, ptr %place, i32 1
  %lessByte = add i32 %left, -1
  br label %turn
end:
  ret ptr %to
})";

} // namespace irgym::texts
