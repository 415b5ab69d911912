#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>
    /// A client's copy of one of the server's objects. The client makes a new one each time that an object comes into
    /// view. After its despawn it keeps its last values.
    /// </summary>
    /// <remarks>
    /// Writing the transform throws <see cref="InvalidOperationException"/> unless the object
    /// <see cref="IsMovedLocally"/>, or its own predicted step is running. A number that is not finite, or is past
    /// a billion, throws <see cref="ArgumentOutOfRangeException"/>.
    /// </remarks>
    public abstract class NetworkIdentity
    {
        protected NetworkIdentity() => Entity = new Entity { Identity = this };

        public ulong NetId { get; internal set; }

        /// <summary>The name that the server has registered its type under.</summary>
        public string TypeName { get; internal set; } = "";

        /// <summary>The client that has the object, or null after its despawn callbacks.</summary>
        public NetworkClient? Client => Replica?.World.Client;

        /// <summary>It is false from the despawn callbacks on.</summary>
        public bool IsSpawned => Replica is { Detached: false };

        /// <summary>Whether the client has authority over the object.</summary>
        public bool IsOwned => Replica is { Owned: true };

        public bool IsLocalPlayer => Replica != null && Replica.World.Player == Replica;

        /// <summary>Whether the client owns the object, and its type lets the owner write the transform.</summary>
        public bool IsMovedLocally => Replica is { MovedLocally: true };

        /// <summary>Whether it arrived in the tick in which the server spawned it, and did not just come into view.</summary>
        public bool IsBorn => Replica is { Born: true };

        /// <summary>Whether a predicted step is running again after a correction. Play no sound or effect then.</summary>
        public bool IsReplaying => Replica is { World: { Prediction: { Replaying: true } } };

        public int Team => Entity.Team;

        public string Scene => Entity.Scene;

        /// <summary>The object that this one is attached to, if the client has that.</summary>
        public NetworkIdentity? Parent => Entity.Parent?.Identity;

        /// <summary>A copy of the objects that are attached to this one, in no particular order.</summary>
        public IReadOnlyList<NetworkIdentity> Children =>
            Entity.Children.Select(child => child.Identity).OfType<NetworkIdentity>().ToList();

        /// <summary>
        /// Where to draw the object, as of the last <see cref="NetworkClient.Tick"/>. That is a little in the past, so
        /// that it moves smoothly at any frame rate, unless the client moves or predicts it.
        /// </summary>
        public NetworkPose Interpolated => Replica?.World.Drawing.Faded(Replica) ?? Entity.World.Drawn(Plane);

        /// <summary>
        /// Where the server has an object that the client moves or predicts, as of the latest frame. For any other object,
        /// that is its <see cref="Position"/> and <see cref="Rotation"/>.
        /// </summary>
        public NetworkPose Latest =>
            (Replica is { Detached: false } replica && Entity.LocallyOwned ? replica.World.ServerPose(replica) : Entity.World).Drawn(Plane);

        /// <summary>The position in the world, as of the latest frame.</summary>
        public Vec3 Position
        {
            get => Entity.World.Position;
            set
            {
                if (BeginMove(Checked(value) != Position))
                {
                    Entity.MoveTo(value);
                }
            }
        }

        public Quat Rotation
        {
            get => Entity.World.Rotation.ToQuat(Plane);
            set => TurnTo(Checked(value));
        }

        /// <summary>The rotation about the ground's up axis, in radians.</summary>
        public double Yaw
        {
            get => Entity.World.Rotation.Heading(Plane);
            set => TurnTo(Checked(value));
        }

        /// <summary>Where the rotation turns the forward axis: +Z, or +X on the plane XY.</summary>
        public Vec3 Facing => Entity.World.Rotation.Facing(Plane);

        /// <summary><see cref="Position"/> in the parent's space. Without a parent the two are the same.</summary>
        public Vec3 LocalPosition
        {
            get => Entity.Local.Position;
            set => Place(new Pose(Checked(value), Entity.Local.Rotation));
        }

        public Quat LocalRotation
        {
            get => Entity.Local.Rotation.ToQuat(Plane);
            set => Place(new Pose(Entity.Local.Position, Checked(value)));
        }

        public double LocalYaw
        {
            get => Entity.Local.Rotation.Heading(Plane);
            set => Place(new Pose(Entity.Local.Position, Checked(value)));
        }

        internal Entity Entity { get; }

        internal List<SyncField> SyncFields { get; } = new();

        /// <summary>Set from the spawn until the despawn callbacks have run.</summary>
        internal Replica? Replica { get; set; }

        private GroundPlane Plane => Entity.Geometry.Plane;

        /// <summary>Sets the position, so that nobody draws a path between the two places.</summary>
        public void Teleport(Vec3 position)
        {
            Checked(position);
            BeginMove(differs: true);
            Entity.Teleporting = true;
            Entity.MoveTo(position);
        }

        /// <summary>
        /// Sends a message to the server's handler for this object. The server drops it unless the client then owns the
        /// object, or the handler accepts any observer. It throws as <see cref="NetworkClient.Send"/> does, and after the despawn.
        /// </summary>
        public void Command<T>(T message) where T : INetworkMessage
        {
            NetworkClient client = Client ?? throw new InvalidOperationException($"The client does not have {this}.");
            client.Admitted().SendCall(CallForm.Object, NetId, message);
        }

        public override string ToString() => $"{TypeName} #{NetId}";

        private static Vec3 Checked(Vec3 position) =>
            position.IsValid
                ? position
                : throw new ArgumentOutOfRangeException(nameof(position), position, "Each coordinate must be a number within ±1e9.");

        private static Orientation Checked(double yaw) =>
            Orientation.IsValidYaw(yaw)
                ? new Orientation(yaw)
                : throw new ArgumentOutOfRangeException(nameof(yaw), yaw, "A yaw must be a number within ±1e9.");

        private static Orientation Checked(Quat rotation) => rotation.TryNormalize(out Quat unit)
            ? new Orientation(unit)
            : throw new ArgumentOutOfRangeException(nameof(rotation), rotation, "A quaternion needs finite components and a length.");

        private void TurnTo(Orientation rotation)
        {
            if (BeginMove(!rotation.Matches(Entity.World.Rotation)))
            {
                Entity.TurnTo(rotation);
            }
        }

        private void Place(in Pose local)
        {
            if (BeginMove(!local.Matches(Entity.Local)))
            {
                Entity.Place(local);
            }
        }

        /// <summary>Checks the authority for a write to the transform, and returns its argument.</summary>
        private bool BeginMove(bool differs)
        {
            if (Replica is not { Detached: false } replica || replica.World.Prediction.Stepping == replica)
            {
                return differs;
            }

            if (replica.Predicted != null)
            {
                throw new InvalidOperationException($"{this} is predicted, so only its step may move it.");
            }

            if (!Entity.LocallyOwned)
            {
                throw new InvalidOperationException(
                    $"The client may not move {this}: own it and tag its Identity sync:\"client\" on the server, or send a command.");
            }
            if (differs)
            {
                replica.World.Writes.Written(replica, Protocol.TransformSlot);
            }

            return differs;
        }
    }
}
