#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami
{
    internal sealed partial class World
    {
        /// <summary>
        /// Changes the objects as a frame says, and queues what the callbacks are to hear. It throws on a value that its
        /// field cannot take, and then leaves the frame half applied.
        /// </summary>
        public void Apply(Frame frame)
        {
            Tick = frame.Tick;
            Drawing.BeginFrame();
            foreach (ref Update update in frame.Updates)
            {
                Replica replica = Named(update.Id);
                replica.Entity.Baseline.Apply(update, (uint)Tick);
                Follow(replica, teleport: false);
            }
            foreach (ref Record change in frame.Changes)
            {
                ApplyRecord(Named(change.Id), change);
            }

            if (frame.Has(Section.NotReady))
            {
                ApplyNotReady(frame.Status);
            }

            foreach ((ulong id, Departure why) in frame.Despawns)
            {
                Drop(Find(id) ?? throw NotHeld(id), why);
            }

            foreach (ref Record spawn in frame.Spawns)
            {
                ApplySpawn(spawn);
            }

            foreach (ref Lead lead in frame.Leads)
            {
                TakeLead(lead); // before anything that takes the server's transform as the owner's
            }

            foreach ((ulong id, Access access) in frame.AccessChanges)
            {
                SetAccess(Named(id), access);
            }

            if (frame.Status.CatchUp)
            {
                RefreshPrivate(frame);
            }
            else
            {
                foreach (ref Record change in frame.Private)
                {
                    ApplyRecord(Named(change.Id), change);
                }
            }

            foreach ((ulong id, int slot, ulong sequence) in frame.Corrections)
            {
                Writes.Correct(Named(id), slot, sequence);
            }

            if (frame.Has(Section.Player))
            {
                Events.ChangePlayer(Player, Find(frame.Status.Player));
                Player = Find(frame.Status.Player);
            }
            foreach (ref Call call in frame.Calls)
            {
                Events.QueueCall(call);
            }

            Extrapolate();
            FollowLeads();
            if (Timeline == null)
            {
                Spaces.Settle();
            }

            Drawing.EndFrame();
        }

        private static ConnectionClosedException NotHeld(ulong id) =>
            Faults.Malformed($"a frame names object {id}, which the client does not hold");

        /// <summary>Brings the fields of one audience to what a record for a newcomer says: those that it lacks become zero.</summary>
        private static void Adopt(Replica replica, IEnumerable<FieldValue> values, Access audience)
        {
            var encoded = new ArraySegment<byte>[replica.Bound.Fields.Length];
            foreach (FieldValue value in values)
            {
                encoded[value.Field] = value.Encoded;
            }

            for (int i = 0; i < encoded.Length; i++)
            {
                if (replica.Bound.Spec.Fields[i].Audience == audience)
                {
                    replica.Field(i)?.Adopt(encoded[i]);
                }
            }
        }

        private Replica Named(ulong id) => Held(id) ?? throw NotHeld(id);

        private void ApplyHead(Replica replica, in Record record, bool refresh = false)
        {
            if (Timeline == null)
            {
                Spaces.Note(replica, record);
            }

            bool moved = replica.Entity.Apply(record);
            if (replica.Family != null || record.Has(Extras.Relation))
            {
                // A parent is drawn with a delay, so an object that is not is now drawn ahead or behind.
                Blend blend = replica.DrawnAtOnce ? Drawing.BeginHandOver(replica) : default;
                Relink(replica, record);
                Drawing.End(blend);
            }
            if (moved)
            {
                Follow(replica, refresh || record.Has(Extras.Teleport));
            }
        }

        private void ApplyRecord(Replica replica, in Record record)
        {
            ApplyHead(replica, record);
            foreach (FieldValue value in record.Values)
            {
                replica.Field(value.Field)?.Apply(value.Encoded);
            }
        }

        /// <summary>A whole transform says in whose space the baseline is from here on.</summary>
        private void Relink(Replica replica, in Record record)
        {
            Entity entity = replica.Entity;
            if (Find(record.Parent) is Replica parent)
            {
                (replica.Family ??= new Family()).Linked = parent;
                entity.Link(parent.Entity);
            }
            else if (record.Parent != 0)
            {
                // a timeline has not delayed the despawn of a parent that the client owned
                entity.Orphan();
            }
            else if (record.Whole)
            {
                entity.Link(null);
            }
            if (record.Rebase != null && entity.LocallyOwned && replica.MovedLocally)
            {
                entity.Place(record.Rebase.Shift.Compose(entity.Local, Geometry.Plane).Clamped());
                replica.OwnedSlot(Protocol.TransformSlot).Sequence = record.Rebase.Sequence;
                Writes.Written(replica, Protocol.TransformSlot); // so that the server can forget the old space
            }
        }

        private void ApplyNotReady(in FrameStatus status)
        {
            DropAll(Departure.NotReady);
            ReadyCounter = status.ReadyCounter;
            if (status.Scene != null)
            {
                (Scene, SceneCounter, Events.SceneChanged) = (status.Scene, status.SceneCounter, true);
            }
        }

        private void ApplySpawn(in Record spawn)
        {
            BoundType type = Session.Binding.Types[spawn.Type];
            if (Find(spawn.Id) is Replica held)
            {
                // a catch-up frame refreshes it
                if (held.Bound != type)
                {
                    throw Faults.Malformed($"object {spawn.Id} is spawned twice");
                }

                ApplyHead(held, spawn, refresh: true);
                Adopt(held, spawn.Values, Access.None);
                return;
            }
            Replica replica = Timeline?.Arrivals.TakeUnspawned(spawn.Id) ?? new Replica(this, spawn.Id, type);
            (replica.Born, replicas[replica.Id], sorted) = (spawn.Born, replica, null);
            if (replica.Identity != null)
            {
                replica.Identity.Replica = replica;
                Events.Arrive(replica);
            }
            ApplyRecord(replica, spawn);
        }

        /// <summary>A catch-up frame's private records hold all the private fields of each object whose access it gives.</summary>
        private void RefreshPrivate(Frame frame)
        {
            var values = new Dictionary<ulong, List<FieldValue>>();
            foreach (ref Record record in frame.Private)
            {
                ApplyHead(Named(record.Id), record);
                values.TryAdd(record.Id, new List<FieldValue>());
                values[record.Id].AddRange(record.Values);
            }
            foreach ((ulong id, Access access) in frame.AccessChanges)
            {
                IEnumerable<FieldValue> its = values.GetValueOrDefault(id) ?? (IEnumerable<FieldValue>)Array.Empty<FieldValue>();
                if ((access & Access.Owner) != 0)
                {
                    Adopt(Named(id), its, Access.Owner);
                }

                if ((access & Access.Team) != 0)
                {
                    Adopt(Named(id), its, Access.Team);
                }
            }
        }

        private void SetAccess(Replica replica, Access access)
        {
            Blend blend = Drawing.BeginHandOver(replica);
            (Access lost, bool wasOwned) = (replica.Access & ~access, replica.Owned);
            replica.Access = access;
            for (int i = 0; i < replica.Bound.Fields.Length; i++)
            {
                if ((replica.Bound.Spec.Fields[i].Audience & lost) != 0)
                {
                    replica.Field(i)?.Forget();
                }
            }
            if (replica.Identity != null && replica.Owned != wasOwned)
            {
                Events.Reassign(replica);
                Writes.RevertAll(replica);
            }
            Drawing.End(blend);
        }
    }
}
