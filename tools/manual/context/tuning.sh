# shellcheck shell=bash
cp examples/saxpy.comp "$KERNELS"/{blur.comp,scale.cu} .
arrays {x,y,values}'=ones(1000, float32)' 'image=ones((256, 256), float32)'
