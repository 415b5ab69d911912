#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>What remains of the difference between two ways of drawing an object. The default is none.</summary>
    internal struct Fade
    {
        public NetworkPose Difference;

        /// <summary>In local ticks, as is the length.</summary>
        public double Start;
        public double Length;

        /// <summary>The track is not drawn before this tick: a teleport was still to come in it, when the object changed hands.</summary>
        public ulong NotBefore;

        /// <summary>The tick of the first teleport since it began, or 0.</summary>
        public ulong EndsAt;
    }

    /// <summary>How an object was drawn before a change of who drives it. The default is of an object that nobody has seen.</summary>
    internal struct Blend
    {
        public Replica? Replica;
        public NetworkPose Before;

        /// <summary>The same with its fade.</summary>
        public NetworkPose Seen;
        public ulong ShownTick;
        public double Ticks;

        /// <summary>The client has made a teleport that its frames lack.</summary>
        public bool TeleportUndone;

        /// <summary>The latest frame has a teleport that the client made.</summary>
        public bool TeleportAnswered;
    }

    internal sealed partial class Drawing
    {
        // An object that changes hands is drawn ahead or behind by about twice the interpolation delay. Making that up in
        // twice as long again keeps it between half and one and a half times its speed.
        private const double HandOverDelays = 4, MaxHandOverSeconds = 1;

        /// <summary>The children that have started a fade while a frame was half applied, and how each was drawn before.</summary>
        private readonly RefList<(Replica Replica, NetworkPose Seen, int Depth, int Order)> blended = new();
        private bool applying;

        /// <summary>Returns how long to take to make up for drawing an object so many ticks earlier or later.</summary>
        public double HandOverTicks(double shift) =>
            Math.Clamp(HandOverDelays * shift, DrawClock.BlendSeconds * clock.Rate, MaxHandOverSeconds * clock.Rate);

        /// <summary>Precedes a change that gives an object another driver. <see cref="End"/> follows it.</summary>
        public Blend BeginHandOver(Replica replica) => BeginBlend(replica, HandOverTicks(clock.Server - clock.Drawn));

        /// <summary>The same for a fade that takes some ticks, or the least that any does.</summary>
        public Blend BeginBlend(Replica replica, double ticks)
        {
            if (!replica.Dispatched.Spawn)
            {
                return default;
            }

            var blend = new Blend
            {
                Replica = replica,
                Before = Drawn(replica),
                Seen = Faded(replica),
                ShownTick = Math.Min(ShownTick(replica), world.Tick - 1),
                Ticks = Math.Max(ticks, replica.Fade.Start + replica.Fade.Length - clock.Now), // what is left of a fade must not be hurried
            };
            if (replica.Predicted != null)
            {
                blend.TeleportUndone = replica.Predicted.Teleports(1);
            }
            else if (replica.Entity.LocallyOwned)
            {
                var own = replica.OwnedSlot(Protocol.TransformSlot).Teleport;
                bool overdue = world.Tick - own.SentAt > clock.Ticks(clock.Rtt + Nanoseconds.Second);
                (blend.TeleportUndone, blend.TeleportAnswered) = (replica.Entity.Teleporting
                    || (own.Unheard && !overdue), own.HeardAt == world.Tick);
            }
            return blend;
        }

        /// <summary>Fades out the difference that a change has made. A fade must not cross a teleport, or that would slide.</summary>
        public void End(in Blend blend)
        {
            if (blend.Replica is not Replica replica)
            {
                return;
            }

            if (replica.Family != null && applying)
            {
                blended.Add((replica, blend.Seen, 0, blended.Count));
            }

            if (Drawn(replica).Matches(blend.Before))
            {
                return;
            }

            replica.Fade = new Fade { NotBefore = replica.Track.LastTeleport((ulong)MomentOf(replica), world.Tick) };
            if (world.Tick > clock.First && !blend.TeleportUndone
                && (blend.TeleportAnswered || !replica.Track.Teleports(blend.ShownTick, world.Tick)))
            {
                replica.Fade.Difference = blend.Seen.Minus(Drawn(replica));
                (replica.Fade.Start, replica.Fade.Length) = (clock.Now, Math.Max(blend.Ticks, DrawClock.BlendSeconds * clock.Rate));
            }
        }

        public void BeginFrame() => applying = true;

        /// <summary>Makes the children's new fades go by where their parents are drawn in the end.</summary>
        public void EndFrame()
        {
            applying = false;
            foreach (ref var child in blended)
            {
                child.Depth = child.Replica.Depth(drawn: true);
            }

            blended.Sort((a, b) => a.Depth != b.Depth ? a.Depth - b.Depth : b.Order - a.Order); // the first that was seen of each counts
            foreach ((Replica replica, NetworkPose seen, _, _) in blended)
            {
                if (replica.Fade.Start == clock.Now)
                {
                    replica.Fade.Difference = seen.Minus(Drawn(replica));
                }
            }
            blended.Clear();
        }

        /// <summary>Returns the tick up to which an object's drawing has had the server's teleports.</summary>
        private ulong ShownTick(Replica replica) => replica.DrawnAtOnce ? world.Tick : (ulong)MomentOf(replica);

        /// <summary>
        /// The client draws its own teleport a round trip before its frames have it, so it looks out for the answer. One that
        /// ends near its own is taken for that: later moves may have come in the same tick.
        /// </summary>
        private void HeardTeleport(Replica replica)
        {
            if (replica.Fade.EndsAt == 0)
            {
                replica.Fade.EndsAt = world.Tick;
            }

            if (!replica.Entity.LocallyOwned)
            {
                return;
            }

            ref var own = ref replica.OwnedSlot(Protocol.TransformSlot).Teleport;
            Vec3 from = replica.Track.At(world.Tick - 1, world.Geometry).Position;
            Vec3 to = replica.Track.At(world.Tick, world.Geometry).Position;
            if (own.Unheard && (to - own.To).Length <= ((to - from).Length / 4) + (2 * world.Geometry.Quantum))
            {
                (own.Unheard, own.HeardAt) = (false, world.Tick);
            }
        }
    }

    /// <summary>How the objects were drawn at one moment.</summary>
    internal sealed class Picture
    {
        private readonly World world;
        private readonly double moment;
        private readonly Dictionary<Replica, NetworkPose> poses;

        public Picture(World world)
        {
            (this.world, moment) = (world, world.Clock.Moment);
            poses = world.InOrder().Where(replica => replica.Dispatched.Spawn).ToDictionary(replica => replica, world.Drawing.Faded);
        }

        /// <summary>
        /// Follows the catch-up frame that ends a transfer. Drawing has jumped to that frame, so each object but those that
        /// have teleported goes on from where it was seen, and makes up the difference.
        /// </summary>
        public void FadeOut(List<ulong> teleported)
        {
            double length = world.Drawing.HandOverTicks(world.Clock.Moment - moment);
            foreach (Replica replica in teleported.Select(world.Find).OfType<Replica>())
            {
                poses.Remove(replica);
                replica.Fade = default;
            }
            world.Spaces.EnterDue();

            // A child is drawn on its parent, fade and all.
            foreach (Replica replica in poses.Keys.Where(seen => !seen.Gone).OrderBy(seen => seen.Depth(drawn: true)))
            {
                replica.Fade =
                    new Fade { Difference = poses[replica].Minus(world.Drawing.Drawn(replica)), Start = world.Clock.Now, Length = length };
            }
        }
    }
}
