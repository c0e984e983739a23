// The sample tunnel, with the sample character walking in it. samples/README.md has the dimensions.

import type { Vec3 } from 'meshwright';
import { type Avatar, Wardrobe } from 'meshwright/three';
import type { MeshwrightViewer } from 'meshwright/viewer';
import { AnimationClip, AnimationMixer } from 'three';
import { prefersReducedMotion } from './dom.js';
import { showError } from './notifications.js';

export const SAMPLE_OUTFIT = '@Head=HardHat';
const AVATAR_ID = 'miner';

/** The world position on the walkway, at the middle of the tunnel's cutaway section. */
const PATH_CENTER: Vec3 = [39_512_347.678, 412.6, -4_123_455.339];
/** The path is two straight segments along X, joined by semicircles. Lengths are in metres. */
const SEGMENT_LENGTH = 8;
const ARC_RADIUS = 0.2;
const METRES_PER_SECOND = 0.85;

let wardrobePromise: Promise<Wardrobe> | undefined;

/** Both views share the result, so it is never disposed of. */
export function loadSampleWardrobe(): Promise<Wardrobe> {
  const options = { skeleton: 'samples/character/skeleton.glb' };
  wardrobePromise ??= Wardrobe.load('samples/character/wardrobe.glb', options).catch((error) => {
    wardrobePromise = undefined;
    throw error;
  });
  return wardrobePromise;
}

export async function openSamples(
  viewer: MeshwrightViewer,
  onAvatarAdded: (avatar: Avatar) => void,
): Promise<void> {
  try {
    const stage = await viewer.ready;
    const [tunnelOutcome, avatar] = await Promise.all([
      stage.load('samples/tunnel/tunnel.obj'),
      loadSampleWardrobe().then((wardrobe) => wardrobe.createAvatar(SAMPLE_OUTFIT)),
    ]);
    // The user may have removed the tunnel while the character was loading.
    const hasTunnel =
      tunnelOutcome.status === 'loaded' && stage.entry(tunnelOutcome.id) === tunnelOutcome.entry;
    if (!hasTunnel) return avatar.dispose();

    const advanceWalk = createWalkAnimation(avatar);
    advanceWalk(0);
    stage.show(AVATAR_ID, avatar, { shift: PATH_CENTER });
    onAvatarAdded(avatar);

    let stopPlayback: (() => void) | undefined;
    const updatePlayback = () => {
      const entry = stage.entry(AVATAR_ID);
      stopPlayback?.();
      if (entry?.object !== avatar) stage.removeEventListener('change', updatePlayback);
      else if (entry.visible && !prefersReducedMotion()) stopPlayback = viewer.play(advanceWalk);
    };
    stage.addEventListener('change', updatePlayback);
    updatePlayback();
  } catch (error) {
    showError('genericError', error);
  }
}

/** Returns a frame callback that plays the walk clip, and moves `avatar` along the path. */
function createWalkAnimation(avatar: Avatar): (deltaSeconds: number) => void {
  const mixer = new AnimationMixer(avatar);
  mixer.clipAction(AnimationClip.findByName(avatar.animations, 'walk') as AnimationClip).play();
  const halfLapLength = SEGMENT_LENGTH + Math.PI * ARC_RADIUS;
  let lapDistance = SEGMENT_LENGTH * 0.3;
  return (deltaSeconds) => {
    mixer.update(deltaSeconds);
    lapDistance = (lapDistance + deltaSeconds * METRES_PER_SECOND) % (2 * halfLapLength);
    const directionSign = lapDistance < halfLapLength ? 1 : -1;
    const halfLapDistance = lapDistance % halfLapLength;
    const arcAngle = Math.max(halfLapDistance - SEGMENT_LENGTH, 0) / ARC_RADIUS;
    const segmentX = Math.min(halfLapDistance, SEGMENT_LENGTH) - SEGMENT_LENGTH / 2;
    const x = segmentX + ARC_RADIUS * Math.sin(arcAngle);
    avatar.position.set(directionSign * x, 0, directionSign * ARC_RADIUS * Math.cos(arcAngle));
    avatar.rotation.y = (directionSign * Math.PI) / 2 + arcAngle;
  };
}
