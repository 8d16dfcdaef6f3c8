// Every subgroup operation on the type T, among the invocations whose number is not negative.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#ifdef ROTATES
#extension GL_KHR_shader_subgroup_rotate : require
#endif
#ifndef T
#define T double
#endif
layout(local_size_x = 15, local_size_y = 5) in;
layout(binding = 0) readonly buffer Numbers { int numbers[]; };
layout(binding = 1) writeonly buffer Rows { int rows[][64]; };

#define PUT(value) rows[index][column++] = int(value)
#define COMBINE(Name, value) \
  PUT(subgroup##Name(value)); \
  PUT(subgroupInclusive##Name(value)); \
  PUT(clamp(float(subgroupExclusive##Name(value)), -100.0, 100.0)); \
  PUT(subgroupClustered##Name(value, 4))

void main() {
  uint index = gl_LocalInvocationIndex;
  uint lane = gl_SubgroupInvocationID;
  uint column = 0;
  PUT(gl_SubgroupID);
  PUT(lane);
  int number = numbers[index];
  if (number < 0) return;
  T x = T(number);
  bool odd = (number & 1) != 0;

  COMBINE(Add, x);
  COMBINE(Mul, T(lane % 16 == 3 ? 2 : 1));
  COMBINE(Min, x);
  COMBINE(Max, x);
  COMBINE(And, odd);
  COMBINE(Or, odd);
  COMBINE(Xor, odd);
  COMBINE(Xor, number);

  uvec4 ballot = subgroupBallot(odd);
  PUT(subgroupElect());
  PUT(subgroupAll(number != 3));
  PUT(subgroupAny(number == 3));
  PUT(subgroupAllEqual(x));
  PUT(subgroupAllEqual(T(gl_SubgroupID)));
  PUT(subgroupBallotBitCount(ballot));
  PUT(subgroupBallotInclusiveBitCount(ballot));
  PUT(subgroupBallotExclusiveBitCount(ballot));
  PUT(subgroupBallotBitCount(ballot & gl_SubgroupGtMask));
  PUT(subgroupInverseBallot(ballot));
  PUT(subgroupBallotBitExtract(ballot, 2));
  PUT(subgroupBallotFindLSB(subgroupBallot(true)));
  PUT(subgroupBallotFindMSB(subgroupBallot(true)));

  T own = T(index);
  PUT(subgroupBroadcastFirst(own));
  PUT(subgroupBroadcast(own, 1));
  PUT(subgroupShuffle(own, (lane * 3 + 1) % gl_SubgroupSize));
  PUT(subgroupShuffleXor(own, 3));
  PUT(subgroupShuffleUp(own, 2));
  PUT(subgroupShuffleDown(own, 1));
  PUT(subgroupQuadBroadcast(own, 2));
  PUT(subgroupQuadSwapHorizontal(own));
  PUT(subgroupQuadSwapVertical(own));
  PUT(subgroupQuadSwapDiagonal(own));
#ifdef ROTATES
  PUT(subgroupRotate(own, 3));
  PUT(subgroupClusteredRotate(own, 3, 4));
#endif
}
