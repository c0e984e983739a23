#!/bin/sh
# Renders the images in this directory. MESHWRIGHT is the program's path, if it is not on the PATH.
set -eu
meshwright=${MESHWRIGHT:-meshwright}
image_directory=$(dirname "$0")
samples_directory=$image_directory/../../samples
temp_directory=$(mktemp -d)
trap 'rm -r "$temp_directory"' EXIT

"$meshwright" render "$samples_directory/tunnel/tunnel.obj" --view 24,12 --size 1400x640 -o "$image_directory/tunnel.png"
"$meshwright" wardrobe "$samples_directory/character/wardrobe.glb" --sheet "$image_directory/sheet.png" >/dev/null

# render_outfit NUMBER CLIP TIME VIEW WEAR
render_outfit() {
    "$meshwright" -q dress "$samples_directory/character/wardrobe.glb" --skeleton "$samples_directory/character/skeleton.glb" \
        --wear "$5" -o "$temp_directory/outfit.glb"
    "$meshwright" render "$temp_directory/outfit.glb" --clip "$2" --time "$3" --view "$4" --size 360x560 \
        -o "$image_directory/outfit-$1.png"
}
render_outfit 1 walk 0.1 35,10 @Head=HardHat
render_outfit 2 wave 0.6 10,8 coat=003,pant=003,foot=003,hand=003,head=003,hair=003
render_outfit 3 idle 1 -15,8 coat=003,foot=003,hand=003
render_outfit 4 walk 0.6 25,10 pant=003,head=003,hair=003
