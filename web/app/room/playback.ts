// The clip selector and the play/pause button.

import type { Avatar } from 'meshwright/three';
import type { MeshwrightViewer } from 'meshwright/viewer';
import { AnimationMixer } from 'three';
import { createElement, getElement, prefersReducedMotion, setIcon } from '../dom.js';

/** The names of the initial clip, in order of preference. */
const INITIAL_CLIP_PATTERNS = [/^walk/i, /walk/i, /idle/i];

/** Binds the controls to the clips of `avatar`. Returns a function that stops playback. */
export function startPlayback(viewer: MeshwrightViewer, avatar: Avatar): () => void {
  const clipSelect = getElement<HTMLSelectElement>('#clip-select');
  const playButton = getElement('#play-toggle');
  const clips = avatar.animations;
  getElement('#playback-controls').hidden = clips.length === 0;
  if (clips.length === 0) return () => {};

  const mixer = new AnimationMixer(avatar);
  clipSelect.replaceChildren(...clips.map(({ name }) => createElement('option', {}, name)));
  const preferredIndices = INITIAL_CLIP_PATTERNS.map((pattern) =>
    clips.findIndex(({ name }) => pattern.test(name)),
  );
  clipSelect.selectedIndex = preferredIndices.find((index) => index >= 0) ?? 0;
  const playSelectedClip = () => {
    mixer.stopAllAction().clipAction(clips[clipSelect.selectedIndex]).play();
    mixer.update(0);
    viewer.redraw();
  };
  clipSelect.onchange = playSelectedClip;
  playSelectedClip();

  let stopUpdates: (() => void) | undefined;
  const setPlaying = (isPlaying: boolean) => {
    stopUpdates?.();
    stopUpdates = isPlaying ? viewer.play((deltaSeconds) => mixer.update(deltaSeconds)) : undefined;
    const buttonAction = isPlaying ? 'pause' : 'play';
    setIcon(playButton, buttonAction, buttonAction);
  };
  playButton.onclick = () => setPlaying(!stopUpdates);
  setPlaying(!prefersReducedMotion());
  return () => stopUpdates?.();
}
