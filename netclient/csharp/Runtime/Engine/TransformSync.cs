#nullable enable
using System;

namespace Kagami.Engine
{
    /// <summary>
    /// Keeps an engine's transform and a network object in step. In each frame, after the client's tick, call
    /// <see cref="Report"/> and then <see cref="TryFollow"/>. All poses here are in the engine's world space.
    /// </summary>
    public sealed class TransformSync
    {
        // Engines keep single precision, so a smaller difference is rounding and not a move.
        private const double Rounding = 1e-6;

        private readonly NetworkIdentity identity;
        private readonly Axes axes;
        private NetworkPose? shown; // where the engine's transform was last known to be, in the server's space
        private NetworkPose known; // the object's local pose at that time

        public TransformSync(NetworkIdentity identity, Axes axes) => (this.identity, this.axes) = (identity, axes);

        /// <summary>Whether <see cref="Report"/> does anything, so that the engine's transform is worth reading.</summary>
        public bool Reports => identity.IsSpawned && identity.IsMovedLocally;

        private NetworkPose Local => new NetworkPose(identity.LocalPosition, identity.LocalRotation);

        /// <summary>
        /// Gives the object whatever move the game has made of the transform. That move is dropped if the server, or
        /// the game itself, has placed the object meanwhile.
        /// </summary>
        public void Report(Vec3 position, Quat rotation)
        {
            if (!Reports || shown is not NetworkPose before)
            {
                return;
            }
            var now = new NetworkPose(axes.ToServer(position), axes.ToServer(rotation));
            bool moved = !Near(now.Position, before.Position), turned = !Near(now.Rotation, before.Rotation);
            if (known.Matches(Local))
            {
                // Only the difference counts: a parent is drawn in the past, and a fade may be running.
                Quat intoParent = identity.Parent?.Interpolated.Rotation.Inverse ?? Quat.Identity;
                if (moved)
                {
                    identity.LocalPosition += intoParent * (now.Position - before.Position);
                }
                if (turned)
                {
                    TurnTo(intoParent * now.Rotation * before.Rotation.Inverse * intoParent.Inverse * identity.LocalRotation);
                }
                known = Local;
            }
            shown = new NetworkPose(moved ? now.Position : before.Position, turned ? now.Rotation : before.Rotation);
        }

        /// <summary>Returns true, with a pose, if the engine's transform has to move. That covers interpolation and prediction.</summary>
        public bool TryFollow(out Vec3 position, out Quat rotation)
        {
            NetworkPose target = identity.Interpolated;
            (position, rotation) = (axes.ToEngine(target.Position), axes.ToEngine(target.Rotation));
            known = Reports ? Local : default;
            if (shown is NetworkPose before && Near(target.Position, before.Position) && Near(target.Rotation, before.Rotation))
            {
                return false;
            }
            shown = target;
            return true;
        }

        private static bool Near(Vec3 a, Vec3 b) => (a - b).Length <= Rounding * (1 + a.Length / 8);

        private static bool Near(Quat a, Quat b)
        {
            Quat turn = a * b.Inverse;
            return new Vec3(turn.X, turn.Y, turn.Z).Length <= Rounding;
        }

        /// <summary>A turn about the up axis alone is set as a yaw, which takes fewer bytes.</summary>
        private void TurnTo(Quat local)
        {
            var (up, tilt) = identity.Client!.Plane == GroundPlane.XZ ? (local.Y, local.Z) : (local.Z, local.Y);
            if (Math.Abs(local.X) + Math.Abs(tilt) <= Rounding)
            {
                identity.LocalYaw = Math.IEEERemainder(2 * Math.Atan2(up, local.W), 2 * Math.PI);
            }
            else
            {
                identity.LocalRotation = local;
            }
        }
    }
}
