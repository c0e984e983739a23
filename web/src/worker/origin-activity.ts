// Counts the data events from each origin in all of a site's workers, which share its connections.

const MIN_BROADCAST_INTERVAL_MILLISECONDS = 100;

type OriginActivity = { eventCount: number; lastBroadcastTime: number };

const activityByOrigin = new Map<string, OriginActivity>();
/** `null` if the `BroadcastChannel` constructor has thrown. */
let broadcastChannel: BroadcastChannel | null | undefined;

export const getActivityCount = (origin: string): number => getActivity(origin).eventCount;

export function recordActivity(origin: string): void {
  const [activity, now] = [getActivity(origin), performance.now()];
  activity.eventCount++;
  if (now - activity.lastBroadcastTime < MIN_BROADCAST_INTERVAL_MILLISECONDS) return;
  activity.lastBroadcastTime = now;
  broadcastChannel?.postMessage(origin);
}

function getActivity(origin: string): OriginActivity {
  if (broadcastChannel === undefined) broadcastChannel = openChannel();
  const activity = activityByOrigin.get(origin) ?? {
    eventCount: 0,
    lastBroadcastTime: performance.now(),
  };
  activityByOrigin.set(origin, activity);
  return activity;
}

function openChannel(): BroadcastChannel | null {
  try {
    return Object.assign(new BroadcastChannel('meshwright downloads'), {
      onmessage: ({ data: origin }: MessageEvent) => getActivity(origin).eventCount++,
    });
  } catch {
    // Firefox throws a SecurityError if cookies are blocked.
    return null;
  }
}
