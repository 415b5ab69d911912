#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>Holds frames back until their tick is drawn.</summary>
    internal sealed class Timeline
    {
        /// <summary>Seconds of the largest crowd that a link can carry. Past it, the oldest frames are applied early.</summary>
        private const long MaxBytes = 64 << 20;

        /// <summary>Bounds the frames that are kept to be used again.</summary>
        private const long MaxSpareBytes = 4 << 20;

        private readonly World world;
        private readonly Queue<DelayedFrame> queue = new();
        private readonly Queue<DelayedFrame> spare = new();
        private readonly Frame immediate = new();
        private readonly Frame hastened = new();

        /// <summary>The objects that were delayed, and that the latest frame needs at once.</summary>
        private readonly HashSet<ulong> gained = new();
        private readonly Func<ulong, bool> isGained;
        private readonly Func<ulong, bool> isImmediate;
        private long bytes;
        private long spareBytes;
        private Part applying;

        public Timeline(World world)
        {
            (this.world, Arrivals) = (world, new Arrivals(world));
            isGained = gained.Contains;
            isImmediate = id => gained.Contains(id) || Owns(id);
        }

        private enum Part
        {
            Whole,
            Immediate,
            Hastened,
            Delayed,
        }

        public Arrivals Arrivals { get; }

        /// <summary>The tick of the last frame that was applied to the objects that the client does not own.</summary>
        public ulong Seen { get; private set; }

        /// <summary>Returns a copy of a payload, with a frame to decode it into.</summary>
        public DelayedFrame Keep(ReadOnlySpan<byte> payload)
        {
            if (spare.TryDequeue(out DelayedFrame? delayed))
            {
                spareBytes -= delayed.Bytes;
            }
            else
            {
                delayed = new DelayedFrame();
            }

            delayed.Payload.Clear().Raw(payload);
            return delayed;
        }

        /// <summary>Applies the part of a decoded frame that is immediate, and queues the rest.</summary>
        public void Take(DelayedFrame delayed)
        {
            Frame frame = delayed.Frame;
            world.Tick = frame.Tick;
            bool cuts = Arrivals.Take(frame);
            (delayed.Pending, delayed.Bytes) = (Arrivals.Pending, delayed.Payload.Capacity + frame.Size + Arrivals.SpawnedBytes);
            bool noPicture = world.Count + Arrivals.Count + queue.Count == 0; // as between two scenes
            if (cuts || noPicture || frame.Tick <= world.Clock.First)
            {
                world.Clock.Cut(frame.Tick);
                PlayAll();
                (Seen, world.PendingSpawns) = (frame.Tick, delayed.Pending);
                Play(frame, Part.Whole);
                Recycle(delayed);
                return;
            }

            FindGained(frame);
            frame.MoveTo(immediate, isImmediate, withStatus: true);
            if (gained.Count > 0)
            {
                Hasten();
            }

            foreach ((ulong id, _) in immediate.AccessChanges)
            {
                MarkImmediate(id);
            }

            Push(delayed);
            Play(immediate, Part.Immediate);
            PlayUntil(world.Clock.Earliest(world.Tick));
        }

        /// <summary>Returns whether the part of a frame that is being applied brings an object to its tick.</summary>
        public bool Moves(Replica replica) => applying switch
        {
            Part.Immediate => replica.Owned || replica.Delay!.ImmediateAt == world.Tick,
            Part.Hastened => gained.Contains(replica.Id) && replica.Delay!.ImmediateAt < world.Tick,
            Part.Delayed => !replica.Owned && replica.Delay!.ImmediateAt < world.Tick,
            _ => true,
        };

        public void PlayAll() => PlayUntil(world.Tick);

        public void PlayUntil(double moment)
        {
            while (queue.Count > 0 && world.Session.Reason == null && (queue.Peek().Frame.Tick <= moment || bytes > MaxBytes))
            {
                DelayedFrame delayed = queue.Dequeue();
                bytes -= delayed.Bytes;
                (Seen, world.PendingSpawns) = (delayed.Frame.Tick, delayed.Pending);
                Play(delayed.Frame, Part.Delayed);
                Recycle(delayed);
            }
        }

        /// <summary>
        /// Takes those of some unreliable calls that have to follow a queued frame. They go by the latest, since they
        /// tell no tick.
        /// </summary>
        public void DelayCalls(RefList<Call> calls)
        {
            if (queue.Count == 0)
            {
                return;
            }

            DelayedFrame delayed = Keep(default);
            int kept = 0;
            foreach (Call call in calls)
            {
                bool waits = call.Form == CallForm.Message
                    || (call.Form == CallForm.Object && world.Latest(call.Target) is { Owned: false } target
                        && target.Delay!.ImmediateAt < world.Tick);
                if (waits)
                {
                    call.WriteHead(delayed.Payload).Bytes(call.Body);
                }
                else
                {
                    calls[kept++] = call;
                }
            }
            calls.Truncate(kept);

            Frame frame = delayed.Frame;
            frame.Clear();
            for (var copy = new WireReader(delayed.Payload.Written); copy.More;)
            {
                frame.Calls.Add(Call.Read(ref copy));
            }

            (frame.Tick, delayed.Pending, delayed.Bytes) = (world.Tick, Arrivals.Pending, delayed.Payload.Capacity + frame.Size);
            if (frame.Calls.Count == 0)
            {
                Recycle(delayed);
                return;
            }
            Push(delayed);
            PlayUntil(0);
        }

        private bool Owns(ulong id) => world.Find(id) is { Owned: true };

        private void Push(DelayedFrame delayed)
        {
            queue.Enqueue(delayed);
            bytes += delayed.Bytes;
        }

        private void Recycle(DelayedFrame delayed)
        {
            if (spareBytes + delayed.Bytes > MaxSpareBytes)
            {
                return;
            }

            spare.Enqueue(delayed);
            spareBytes += delayed.Bytes;
        }

        private void FindGained(Frame frame)
        {
            gained.Clear();
            foreach ((ulong id, Access access) in frame.AccessChanges)
            {
                if ((access & Access.Owner) == 0)
                {
                    continue;
                }

                Gain(id);
                GainParents(id);
            }
            foreach (ref Record record in frame.Private)
            {
                if (record.Parent != 0 && Owns(record.Id))
                {
                    GainParents(record.Id);
                }
            }
            Gain(frame.Status.Player);
        }

        private void Gain(ulong id)
        {
            if (id != 0 && !Owns(id))
            {
                gained.Add(id);
            }
        }

        /// <summary>Gains the ancestors that the game has yet to be given.</summary>
        private void GainParents(ulong id)
        {
            Replica? above = world.Latest(id)?.LatestParent;
            for (int depth = 0; above != null && depth < Protocol.MaxAncestors; above = above.LatestParent, depth++)
            {
                if (world.Find(above.Id) != above)
                {
                    Gain(above.Id);
                }
            }
        }

        /// <summary>Applies all that is queued for the gained objects, frame by frame.</summary>
        private void Hasten()
        {
            foreach (DelayedFrame delayed in queue)
            {
                delayed.Frame.MoveTo(hastened, isGained, withStatus: false);
                Play(hastened, Part.Hastened);
            }
            foreach (ulong id in gained)
            {
                MarkImmediate(id);
            }
        }

        private void MarkImmediate(ulong id)
        {
            if (world.Find(id) is Replica present)
            {
                present.Delay!.ImmediateAt = world.Tick;
            }

            if (world.Latest(id) is Replica latest)
            {
                latest.Delay!.ImmediateAt = world.Tick;
            }
        }

        /// <summary>Applies a part of a frame, and runs its callbacks.</summary>
        private void Play(Frame frame, Part part)
        {
            if (world.Session.Reason != null)
            {
                return;
            }

            ulong latest = world.Tick;
            bool onArrival = part is Part.Whole or Part.Immediate;
            try
            {
                applying = part;
                world.Apply(frame);
                world.Tick = latest;
                if (onArrival)
                {
                    world.Prediction.BeforeCallbacks(frame);
                }
            }
            catch (ConnectionClosedException fault)
            {
                world.Tick = latest;
                world.Session.End(fault.Error);
                return;
            }
            world.Events.Dispatch();
            if (onArrival)
            {
                world.Prediction.AfterCallbacks();
            }
        }
    }
}
