// Converts animation channels to three.js keyframe tracks and interpolants.

import {
  Interpolant,
  InterpolateDiscrete,
  InterpolateLinear,
  type KeyframeTrack,
  NumberKeyframeTrack,
  PropertyBinding,
  Quaternion,
  QuaternionKeyframeTrack,
  VectorKeyframeTrack,
} from 'three';
import type { Channel } from '../model.js';

const TRACK_TYPES = {
  translation: [VectorKeyframeTrack, 'position'],
  rotation: [QuaternionKeyframeTrack, 'quaternion'],
  scale: [VectorKeyframeTrack, 'scale'],
  weights: [NumberKeyframeTrack, 'morphTargetInfluences'],
} as const;

/** Returns a function that makes node names unique, and strips the characters that track paths reserve. */
export function createNameAllocator(): (name: string) => string {
  const lastSuffixByName = new Map<string, number>();
  return (name) => {
    const baseName = PropertyBinding.sanitizeNodeName(name) || 'node';
    let uniqueName = baseName;
    while (lastSuffixByName.has(uniqueName)) {
      const suffix = (lastSuffixByName.get(baseName) as number) + 1;
      lastSuffixByName.set(baseName, suffix);
      uniqueName = `${baseName}_${suffix}`;
    }
    lastSuffixByName.set(uniqueName, 0);
    return uniqueName;
  };
}

/** Creates the track that applies `channel` to the object named `targetName`. */
export function createTrack(channel: Channel, targetName: string): KeyframeTrack {
  const { times, values } = channel;
  const [TrackClass, property] = TRACK_TYPES[channel.property];
  const interpolation = channel.interpolation === 'step' ? InterpolateDiscrete : InterpolateLinear;
  const track = new TrackClass(`${targetName}.${property}`, times, values, interpolation);
  if (channel.interpolation === 'cubic') {
    const SplineClass = channel.property === 'rotation' ? RotationSpline : HermiteSpline;
    function createInterpolant(this: KeyframeTrack, resultBuffer?: Float32Array): Interpolant {
      return new SplineClass(this.times, this.values, this.getValueSize() / 3, resultBuffer);
    }
    // With this flag, three.js's clip utilities and exporter expect tangents in each keyframe.
    createInterpolant.isInterpolantFactoryMethodGLTFCubicSpline = true;
    Object.assign(track, { createInterpolant });
  }
  return track;
}

export function createSampler(channel: Channel): Interpolant {
  const track = createTrack(channel, '') as KeyframeTrack & { createInterpolant(): Interpolant };
  return track.createInterpolant();
}

/** glTF's cubic spline. Each keyframe stores an in-tangent, a value and an out-tangent. */
class HermiteSpline extends Interpolant {
  override copySampleValue_(keyIndex: number): Float32Array {
    const valueOffset = (keyIndex * 3 + 1) * this.valueSize;
    this.resultBuffer.set(this.sampleValues.subarray(valueOffset, valueOffset + this.valueSize));
    return this.resultBuffer as Float32Array;
  }

  override interpolate_(
    endKeyIndex: number,
    startTime: number,
    time: number,
    endTime: number,
  ): Float32Array {
    const { sampleValues, valueSize, resultBuffer } = this;
    const duration = endTime - startTime;
    const t = (time - startTime) / duration;
    const endValueWeight = t * t * (3 - 2 * t);
    const outTangentWeight = t * (1 - t) ** 2 * duration;
    const inTangentWeight = t * t * (t - 1) * duration;
    for (let component = 0; component < valueSize; component++) {
      // The end keyframe's in-tangent follows the start keyframe's value and out-tangent.
      const inTangentIndex = endKeyIndex * 3 * valueSize + component;
      resultBuffer[component] =
        sampleValues[inTangentIndex - 2 * valueSize] * (1 - endValueWeight) +
        sampleValues[inTangentIndex - valueSize] * outTangentWeight +
        sampleValues[inTangentIndex] * inTangentWeight +
        sampleValues[inTangentIndex + valueSize] * endValueWeight;
    }
    return resultBuffer as Float32Array;
  }
}

const scratchQuaternion = new Quaternion();

class RotationSpline extends HermiteSpline {
  override interpolate_(
    endKeyIndex: number,
    startTime: number,
    time: number,
    endTime: number,
  ): Float32Array {
    const rotation = super.interpolate_(endKeyIndex, startTime, time, endTime);
    scratchQuaternion.fromArray(rotation).normalize().toArray(rotation);
    return rotation;
  }
}
