#nullable enable
using Kagami.Wire;

namespace Kagami
{
    /// <summary>One object as this client knows it.</summary>
    internal sealed class Replica
    {
        public readonly ulong Id;
        public readonly World World;

        /// <summary>What the game gets. It is null for a type that the client lacks, which may still be a parent.</summary>
        public readonly NetworkIdentity? Identity;
        public readonly Entity Entity;
        public BoundType Bound;
        public Access Access;
        public bool Born;

        /// <summary>It is in the world's list of those that move.</summary>
        public bool Moving;
        public bool Gone;
        public Departure Departure;

        /// <summary>Its despawn callbacks have begun, and the game's object is a plain one.</summary>
        public bool Detached;

        /// <summary>What the callbacks have last been told.</summary>
        public (bool Spawn, bool Owned, bool Player) Dispatched;

        public Track Track;
        public Fade Fade;

        /// <summary>By the client's index. Null unless its type has interpolated fields, and null for each other field.</summary>
        public FieldTrack?[]? FieldTracks;

        /// <summary>The access as of the latest frame, which those go by.</summary>
        public Access TrackedAccess;

        /// <summary>Its latest lead, the tick of that, and whether it is in the world's list of those that have one.</summary>
        public (Lead Lead, ulong Tick, bool Listed) Leading;

        /// <summary>Null unless its steps move it.</summary>
        public Predicted? Predicted;

        /// <summary>Null without a timeline.</summary>
        public Delay? Delay;

        /// <summary>Null unless it has been a child.</summary>
        public Family? Family;

        private OwnedSlot[]? ownedSlots;

        public Replica(World world, ulong id, BoundType bound)
        {
            (World, Id, Bound, Identity) = (world, id, bound, bound.Local?.Create());
            Entity = Identity?.Entity ?? new Entity();
            Entity.Geometry = world.Geometry;
            if (Identity != null)
            {
                (Identity.NetId, Identity.TypeName) = (id, bound.Spec.Name);
            }
        }

        public bool Owned => (Access & Access.Owner) != 0;

        public bool MovedLocally => Owned && Bound.Local is { OwnerMoves: true };

        /// <summary>The client itself moves or predicts it, so it is drawn without a delay.</summary>
        public bool DrawnAtOnce => Predicted != null || MovedLocally;

        /// <summary>
        /// Whether its transform is to be the server's. One that left view stays where it was last seen. One that was
        /// despawned had its last check.
        /// </summary>
        public bool Follows => !Entity.LocallyOwned && (!Gone || Departure is Departure.Unspawned or Departure.Destroyed);

        /// <summary>The replica of its entity's parent.</summary>
        public Replica? Parent => Entity.Parent == null ? null : Family!.Linked;

        /// <summary>Its parent as of the latest frame.</summary>
        public Replica? LatestParent => Family?.Spaces[^1].Parent;

        /// <summary>The replica that it is drawn on.</summary>
        public Replica? DrawnParent => DrawnAtOnce ? Parent : DrawnSpace().Parent;

        public static int ByNetId(Replica a, Replica b) => a.Id.CompareTo(b.Id);

        /// <summary>Returns the client's field for one of the server's, or null if it lacks that.</summary>
        public SyncField? Field(int serverIndex) =>
            Bound.Fields[serverIndex] is int index and not BoundType.Missing ? Identity!.SyncFields[index] : null;

        /// <summary>By the client's slot.</summary>
        public ref OwnedSlot OwnedSlot(int slot) => ref (ownedSlots ??= new OwnedSlot[Bound.Slots.Length])[slot];

        /// <summary>Returns the parent that its track is drawn on, and the keyframes in that one's space.</summary>
        public (Replica? Parent, Track Track) DrawnSpace()
        {
            if (Family == null)
            {
                return (null, Track);
            }

            for (int i = 0; ; i++)
            {
                bool last = i == Family.Spaces.Count - 1;
                Track during = Track.During(Family.Spaces[i].Since, last ? ulong.MaxValue : Family.Spaces[i + 1].Since);
                if (during.Count > 0 || last)
                {
                    return (Family.Spaces[i].Parent, during);
                }
            }
        }

        /// <summary>Counts its ancestors, as drawn or as of the latest frame, up to one more than are allowed.</summary>
        public int Depth(bool drawn)
        {
            int depth = 0;
            for (Replica? above = this; (above = drawn ? above.DrawnParent : above.LatestParent) != null && depth <= Protocol.MaxAncestors;)
            {
                depth++;
            }

            return depth;
        }
    }
}
