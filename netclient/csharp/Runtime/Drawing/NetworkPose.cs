#nullable enable
namespace Kagami
{
    /// <summary>Where an object is drawn, and how it is turned.</summary>
    public readonly struct NetworkPose
    {
        internal NetworkPose(Vec3 position, Quat rotation) => (Position, Rotation) = (position, rotation);

        /// <summary>The position in the world.</summary>
        public Vec3 Position { get; }

        /// <summary>The rotation in the world.</summary>
        public Quat Rotation { get; }

        internal bool Matches(in NetworkPose other) => Position == other.Position && Rotation == other.Rotation;

        internal NetworkPose Towards(in NetworkPose other, double fraction) =>
            new NetworkPose(Position + ((other.Position - Position) * fraction), Quat.Slerp(Rotation, other.Rotation, fraction));

        /// <summary>Returns where something is drawn that has a pose in this one's space.</summary>
        internal NetworkPose Compose(in NetworkPose local) =>
            new NetworkPose(Position + (Rotation * local.Position), Rotation * local.Rotation);

        /// <summary>Returns what <see cref="Plus"/> must add to another pose to give this one.</summary>
        internal NetworkPose Minus(in NetworkPose other) => new NetworkPose(Position - other.Position, Rotation * other.Rotation.Inverse);

        internal NetworkPose Plus(in NetworkPose difference, double share) =>
            new NetworkPose(Position + (difference.Position * share), Quat.Slerp(Quat.Identity, difference.Rotation, share) * Rotation);
    }
}
