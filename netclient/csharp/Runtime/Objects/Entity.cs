#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>
    /// An object's transform, and its place among parents and children. A child's local pose is what counts, and
    /// its pose in the world is derived whenever it or an ancestor moves.
    /// </summary>
    internal sealed class Entity
    {
        public Pose World;
        public Baseline Baseline;
        public Geometry Geometry;

        /// <summary>The transform is the client's to write, by its own moves or by predicted steps.</summary>
        public bool LocallyOwned;

        /// <summary>The game has teleported it since its last move was sent, or in the step at hand.</summary>
        public bool Teleporting;
        public int Team;
        public string Scene = "";

        // A compact move is far finer than what observers get, since the server's game goes by it.
        private const double PartsPerQuantum = 10;
        private const double MoveYawSteps = 8192;
        private const double MoveComponentUnit = 8191;
        private const double MaxMoveParts = 1L << 52;
        private const int TeleportFlag = 1, QuaternionFlag = 2, CompactFlag = 4, TimedFlag = 8;

        private Family? family;

        /// <summary>The game's object, or null for a type that the client lacks.</summary>
        public NetworkIdentity? Identity { get; set; }

        public Entity? Parent => family?.Parent;

        public IReadOnlyList<Entity> Children => family?.Children ?? (IReadOnlyList<Entity>)Array.Empty<Entity>();

        /// <summary>The pose in the parent's space, or without a parent in the world.</summary>
        public Pose Local => family?.Parent == null ? World : family.Local;

        /// <summary>Returns whether the record has changed the transform or its rate.</summary>
        public bool Apply(in Record record)
        {
            if (record.Has(Extras.Team))
            {
                Team = record.Team;
            }

            if (record.Has(Extras.Scene))
            {
                Scene = record.Scene ?? "";
            }

            return Baseline.Apply(record);
        }

        /// <summary>Sets the transform to what a baseline gives at a tick.</summary>
        public void Follow(in Baseline baseline, uint tick)
        {
            Teleporting = false;
            if (family == null)
            {
                World = baseline.PoseAt(tick, Geometry);
            }
            else if (!family.Orphaned)
            {
                Place(baseline.PoseAt(tick, Geometry));
            }
        }

        /// <summary><see cref="Follow"/> for what changes between updates.</summary>
        public void Extrapolate(uint tick)
        {
            if (family == null && !Baseline.Spins)
            {
                World.Position = Baseline.Motion.At(tick, Geometry.PerUnit);
            }
            else
            {
                Follow(Baseline, tick);
            }
        }

        /// <summary>Sets the local pose exactly, and carries the descendants along.</summary>
        public void Place(in Pose local)
        {
            if (family?.Parent == null)
            {
                World = local.Clamped();
            }
            else
            {
                family.Local = local;
                World = family.Parent.World.Compose(local, Geometry.Plane).Clamped();
            }
            Carry(0);
        }

        /// <summary>Sets the position in the world, and leaves the local rotation exactly as it is.</summary>
        public void MoveTo(Vec3 position)
        {
            World.Position = position;
            if (family?.Parent != null)
            {
                family.Local.Position = family.Parent.World.Relative(World, Geometry.Plane).Position.Clamped();
            }

            Carry(0);
        }

        /// <summary>Sets the rotation in the world, and leaves the local position exactly as it is.</summary>
        public void TurnTo(Orientation rotation)
        {
            World.Rotation = rotation;
            if (family?.Parent != null)
            {
                family.Local.Rotation = family.Parent.World.Relative(World, Geometry.Plane).Rotation;
            }

            Carry(0);
        }

        /// <summary>
        /// Says that the baseline is in the space of a parent, or with null in the world. The local pose keeps its
        /// numbers, so a follow or a rebase has to come next.
        /// </summary>
        public void Link(Entity? parent)
        {
            if (parent == null && family == null)
            {
                return;
            }

            Pose local = family is { Orphaned: true } ? family.Local : Local;

            // One of the parent's ancestors may be this entity, if the record that ends that has yet to be applied.
            Entity? above = parent;
            for (int depth = 0; above != null && depth <= Protocol.MaxAncestors; above = above.Parent, depth++)
            {
                if (above.Parent == this)
                {
                    above.Orphan();
                }
            }
            SetLink(parent).Orphaned = false;
            Place(local);
        }

        /// <summary>Says that the baseline is in the space of a parent that the client lacks.</summary>
        public void Orphan() => SetLink(null).Orphaned = true;

        /// <summary>Detaches the entity and its children, which all stay where they are.</summary>
        public void LeaveFamily()
        {
            if (family == null)
            {
                return;
            }

            while (family.Children.Count > 0)
            {
                family.Children[^1].Orphan();
            }

            if (family.Parent != null)
            {
                Orphan();
            }
        }

        /// <summary>Writes the local transform as an owner's move. It is rounded unless it is a teleport.</summary>
        public void WriteMove(WireWriter writer, ushort time)
        {
            Pose local = Local;
            Orientation rotation = local.Rotation;
            Vec3 parts = local.Position * (PartsPerQuantum / Geometry.Quantum);

            // Rounding must not take a move out of range.
            bool compact = !Teleporting && parts.Within(MaxMoveParts)
                && local.Position.Within(Vec3.MaxCoordinate - Geometry.Quantum) && Math.Abs(rotation.Yaw) <= Vec3.MaxCoordinate - 1;
            writer.Byte(
                (byte)(TimedFlag | (Teleporting ? TeleportFlag : 0) | (rotation.Tilted ? QuaternionFlag : 0) | (compact ? CompactFlag : 0)));
            Teleporting = false;

            Write(local.Position.X, PartsPerQuantum / Geometry.Quantum);
            Write(local.Position.Y, PartsPerQuantum / Geometry.Quantum);
            Write(local.Position.Z, PartsPerQuantum / Geometry.Quantum);
            if (rotation.Tilted)
            {
                Write(rotation.Tilt.X, MoveComponentUnit);
                Write(rotation.Tilt.Y, MoveComponentUnit);
                Write(rotation.Tilt.Z, MoveComponentUnit);
                Write(rotation.Tilt.W, MoveComponentUnit);
            }
            else
            {
                Write(rotation.Yaw, MoveYawSteps / (2 * Math.PI));
            }
            writer.UInt16(time);

            void Write(double number, double perUnit)
            {
                if (compact)
                {
                    writer.Varint((long)Math.Floor((number * perUnit) + 0.5));
                }
                else
                {
                    writer.Float64(number);
                }
            }
        }

        private Family SetLink(Entity? parent)
        {
            family ??= new Family();
            if (family.Parent != null)
            {
                List<Entity> siblings = family.Parent.family!.Children;
                siblings[^1].family!.Index = family.Index;
                siblings[family.Index] = siblings[^1];
                siblings.RemoveAt(siblings.Count - 1);
            }
            family.Parent = parent;
            if (parent != null)
            {
                parent.family ??= new Family();
                family.Index = parent.family.Children.Count;
                parent.family.Children.Add(this);
            }
            return family;
        }

        /// <summary>Derives the descendants' poses. The depth is checked, since a server may lie.</summary>
        private void Carry(int depth)
        {
            if (family == null || depth >= Protocol.MaxAncestors)
            {
                return;
            }

            foreach (Entity child in family.Children)
            {
                Pose carried = World.Compose(child.family!.Local, Geometry.Plane).Clamped();
                if (!carried.Matches(child.World))
                {
                    child.World = carried;
                    child.Carry(depth + 1);
                }
            }
        }

        private sealed class Family
        {
            public readonly List<Entity> Children = new();
            public Entity? Parent;

            /// <summary>Among the parent's children.</summary>
            public int Index;
            public Pose Local;

            /// <summary>The entity has lost the parent that its baseline goes by, and stays put until its next link.</summary>
            public bool Orphaned;
        }
    }
}
