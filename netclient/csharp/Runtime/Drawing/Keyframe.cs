#nullable enable
using System;

namespace Kagami
{
    /// <summary>The baseline that a frame has given an object.</summary>
    internal struct Keyframe
    {
        /// <summary>The most ticks that the drawing takes to join a faster rate.</summary>
        public const ulong MaxCatchUp = 8;

        public ulong Tick;
        public bool Teleport;

        // At a slow rate the baseline before has strayed, so the drawing joins this one over several ticks: from
        // where it was in the tick before, to exactly this baseline at the tick Eased.
        public ulong Eased;
        public Baseline Baseline;
        private bool easesTurn;
        private Vec3 gap;
        private Quat from;

        /// <summary>Makes the drawing carry on without a jump from the keyframe before, unless this is a teleport.</summary>
        public void EaseFrom(in Keyframe before, in Geometry geometry)
        {
            ulong last = Tick - 1;
            ref readonly Baseline earlier = ref before.Baseline;
            if (!Teleport && Baseline.Motion.SameLines(earlier.Motion) && Baseline.Turn.Matches(earlier.Turn)
                && Baseline.Level == earlier.Level && Baseline.Spins == earlier.Spins)
            {
                // The baseline is only stated again, or the spin corrected, so the easing goes on.
                (Eased, gap, easesTurn) = (before.Eased, before.gap * before.Left(last), before.easesTurn && !Baseline.Spins);
                if (easesTurn)
                {
                    from = before.At(last, geometry).Rotation;
                }

                return;
            }
            ulong catchUp = Math.Min(Math.Max(before.Eased, last + (1UL << earlier.Level)), last + MaxCatchUp);
            ulong eased = Math.Max(last + (1UL << Baseline.Level), catchUp);
            Eased = 0;
            if (eased > Tick && !Teleport)
            {
                NetworkPose was = before.At(last, geometry);
                Vec3 now = Baseline.Motion.Glide((uint)Tick, geometry.PerUnit);
                Vec3 next = Baseline.Motion.Glide((uint)Tick + 1, geometry.PerUnit);
                (Eased, gap, from) = (eased, was.Position - (now - (next - now)), was.Rotation);
                easesTurn = !Baseline.Spins || !earlier.Spins; // a spin comes at the full rate
            }
        }

        /// <summary>Returns the pose to draw at a tick that is not before the keyframe's.</summary>
        public readonly NetworkPose At(ulong tick, in Geometry geometry)
        {
            Vec3 position = Baseline.Motion.Glide((uint)tick, geometry.PerUnit);
            Quat rotation = Baseline.RotationAt((uint)tick, geometry.Plane).ToQuat(geometry.Plane);
            if (tick >= Eased)
            {
                return new NetworkPose(position, rotation);
            }

            double left = Left(tick);
            return new NetworkPose(position + (gap * left), easesTurn ? Quat.Slerp(rotation, from, left) : rotation);
        }

        private readonly double Left(ulong tick) => tick >= Eased ? 0 : (double)(Eased - tick) / (Eased - Tick + 1);
    }
}
