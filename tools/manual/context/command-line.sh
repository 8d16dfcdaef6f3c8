# shellcheck shell=bash
cp examples/*.{comp,cu,ptx} "$KERNELS/reduce.comp" .
arrays {x,y}'=ones(1000, float32)' {a,b}'=ones((512, 512), float32)' {u,v}'=ones(1024, int32)' \
  'values=arange(5000, dtype=uint32)' 'labels=arange(4, dtype=uint32)' \
  'edges=array([[0, 1], [3, 1]], uint32)'
