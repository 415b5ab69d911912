#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>Works out where each object is drawn.</summary>
    internal sealed partial class Drawing
    {
        private readonly World world;
        private readonly DrawClock clock;

        /// <summary>Counts the descendants for which an object is being drawn.</summary>
        private int generation;

        public Drawing(World world) => (this.world, clock) = (world, world.Clock);

        /// <summary>Notes the baseline that the latest frame has given an object.</summary>
        public void AddKeyframe(Replica replica, in Baseline baseline, bool teleport)
        {
            ulong oldest = clock.Oldest(world.Tick);

            // A teleport ends a gap, and must be remembered for as long as that would last.
            if (replica.Family != null)
            {
                oldest -= Math.Min(oldest, Keyframe.MaxCatchUp + 1);
            }

            replica.Track.Add(world.Tick, baseline, teleport, oldest, world.Geometry);
            if (teleport)
            {
                HeardTeleport(replica);
            }
        }

        /// <summary>Returns the moment at which an object's track is drawn.</summary>
        public double MomentOf(Replica replica)
        {
            double moment = Math.Max(clock.Moment, replica.Fade.NotBefore);
            // Its despawn callbacks may come a little after that.
            return replica.Delay is { LeavesAt: > 0 } delay ? Math.Min(moment, delay.LeavesAt) : moment;
        }

        /// <summary>Returns how an object is drawn, with what remains of its fade.</summary>
        public NetworkPose Faded(Replica replica)
        {
            NetworkPose pose = Drawn(replica);
            ref Fade fade = ref replica.Fade;
            bool over = clock.Now >= fade.Start + fade.Length || (fade.EndsAt != 0 && fade.EndsAt <= ShownTick(replica))
                || (replica.MovedLocally && replica.Entity.Teleporting);
            return over ? pose : pose.Plus(fade.Difference, 1 - ((clock.Now - fade.Start) / fade.Length));
        }

        /// <summary>Returns an object's pose as whoever drives it has it drawn. A child is drawn on its parent as that is drawn.</summary>
        public NetworkPose Drawn(Replica replica)
        {
            NetworkPose pose = replica.Predicted?.Drawn
                ?? (replica.MovedLocally ? replica.Entity.Local.Drawn(world.Geometry.Plane) : FromTrack(replica));
            if (replica.Family == null)
            {
                return pose;
            }

            if (replica.DrawnParent is Replica parent)
            {
                // What the client moves changes its space before the others do, which can close a cycle for a moment.
                if (generation == Protocol.MaxAncestors)
                {
                    return replica.Entity.World.Drawn(world.Geometry.Plane);
                }

                generation++;
                pose = Faded(parent).Compose(pose);
                generation--;
            }
            return replica.DrawnAtOnce ? pose : replica.Family.Gap.AddTo(pose, clock.Moment, replica.Track);
        }

        /// <summary>Returns the pose that an object's track gives, with what remains of earlier guesses.</summary>
        private NetworkPose FromTrack(Replica replica)
        {
            double moment = MomentOf(replica);
            Track track = replica.DrawnSpace().Track;
            // The fade may have begun in a frame that the clock has yet to take.
            ulong known = Math.Max(clock.Known, replica.Fade.NotBefore);
            NetworkPose pose = PoseAt(track, moment, known);
            for (int i = clock.Guesses.Count - 1; i >= 0; i--)
            {
                (ulong from, double ended) = clock.Guesses[i];
                if (track.Teleports(from, Math.Min((ulong)moment, known)))
                {
                    break;
                }

                pose = pose.Towards(PoseAt(track, moment, from), clock.Weight(ended));
            }
            return pose;
        }

        /// <summary>Returns the pose at a moment, going by the frames up to a tick.</summary>
        private NetworkPose PoseAt(in Track track, double moment, ulong known)
        {
            double ahead = moment - known;
            if (ahead < 0)
            {
                return track.Between(moment, world.Geometry);
            }

            NetworkPose last = track.At(known, world.Geometry);
            if (ahead == 0 || known <= clock.First || track.Teleports(known - 1, known))
            {
                return last;
            }

            // The baseline's own velocity is no guide: an object that steers has none.
            Vec3 step = last.Position - track.At(known - 1, world.Geometry).Position;
            return new NetworkPose(last.Position + (step * ahead), last.Rotation);
        }
    }
}
