#nullable enable
using System;

namespace Kagami
{
    /// <summary>
    /// An object's recent baselines, from which its pose at any recent tick follows. A server that rewinds works out
    /// the same poses. A copy of a track is a view of it, until the next keyframe.
    /// </summary>
    internal struct Track
    {
        /// <summary>Room for an object that is corrected in every tick on a good link, so that its track grows only once.</summary>
        private const int UsualKeyframes = 8;

        private Keyframe[]? keys;
        private int start;
        private int end;

        public readonly int Count => end - start;

        /// <summary>
        /// Appends a keyframe, in place of one of the same tick. It may drop those that no tick from the oldest on
        /// needs.
        /// </summary>
        public void Add(ulong tick, in Baseline baseline, bool teleport, ulong oldest, in Geometry geometry)
        {
            keys ??= new Keyframe[1];
            if (end > 0 && keys[end - 1].Tick == tick)
            {
                teleport |= keys[--end].Teleport;
            }
            else if (end == keys.Length)
            {
                int needed = Index(Math.Min(oldest, tick - 1));
                Keyframe[] room = needed > 0 ? keys : new Keyframe[Math.Max(UsualKeyframes, 2 * end)];
                Array.Copy(keys, needed, room, 0, end -= needed);
                keys = room;
            }
            ref Keyframe key = ref keys[end++];
            key = default;
            key.Tick = tick;
            key.Teleport = teleport;
            key.Baseline = baseline;
            if (end > 1)
            {
                key.EaseFrom(keys[end - 2], geometry);
            }
        }

        /// <summary>Says that the last keyframe is in another space than those before, and is not to be joined to them.</summary>
        public readonly void Restart() => keys![end - 1].Eased = 0;

        /// <summary>Returns the keyframes from one tick up to, and not including, another.</summary>
        public readonly Track During(ulong from, ulong until) => new Track { keys = keys, start = FirstFrom(from), end = FirstFrom(until) };

        public readonly int LevelAt(ulong tick) => keys![Index(tick)].Baseline.Level;

        /// <summary>Returns whether the object teleports after one tick, up to and including another.</summary>
        public readonly bool Teleports(ulong after, ulong until) => LastTeleport(after, until) != after;

        /// <summary>Returns the tick of the last such teleport, or else the first argument.</summary>
        public readonly ulong LastTeleport(ulong after, ulong until)
        {
            for (int i = Index(until); i >= start && keys![i].Tick > after; i--)
            {
                if (keys[i].Teleport && keys[i].Tick <= until)
                {
                    return keys[i].Tick;
                }
            }
            return after;
        }

        /// <summary>Before the first keyframe, the object waits where that puts it.</summary>
        public readonly NetworkPose At(ulong tick, in Geometry geometry)
        {
            ref Keyframe key = ref keys![Index(tick)];
            return key.At(Math.Max(tick, key.Tick), geometry);
        }

        /// <summary>Returns the pose at a moment between two ticks. A teleport does not slide.</summary>
        public readonly NetworkPose Between(double moment, in Geometry geometry)
        {
            ulong tick = (ulong)moment;
            return At(tick, geometry).Towards(At(tick + 1, geometry), Teleports(tick, tick + 1) ? 0 : moment - tick);
        }

        /// <summary>Returns the keyframe that stands at a tick, or the first if the tick is before them all.</summary>
        private readonly int Index(ulong tick) => Math.Max(start, FirstFrom(tick + 1) - 1);

        private readonly int FirstFrom(ulong tick)
        {
            int low = start;
            for (int high = end; low < high;)
            {
                int middle = (low + high) >> 1;
                if (keys![middle].Tick >= tick)
                {
                    high = middle;
                }
                else
                {
                    low = middle + 1;
                }
            }
            return low;
        }
    }

    /// <summary>The difference between an object's drawing in two spaces, which fades as it changes its parent.</summary>
    internal readonly struct Gap
    {
        private readonly NetworkPose difference;
        private readonly double start;
        private readonly double end;

        /// <summary>It is a tick's motion, and lasts a tick, unless either drawing strays from where the server had the object.</summary>
        public Gap(in NetworkPose before, in NetworkPose after, double moment, bool strays) =>
            (difference, start, end) = (before.Minus(after), moment, moment + 1 + (strays ? Keyframe.MaxCatchUp : 0));

        public bool Outlasts(double moment) => moment < end;

        /// <summary>Returns a pose with what is left of the gap. A teleport in the object's track ends it.</summary>
        public NetworkPose AddTo(in NetworkPose pose, double moment, in Track track) =>
            !Outlasts(moment) || track.Teleports((ulong)start, (ulong)moment)
                ? pose
                : pose.Plus(difference, Math.Min((end - moment) / (end - start), 1));
    }
}
