#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>The state of one slot that the client writes while it owns the object.</summary>
    internal struct OwnedSlot
    {
        /// <summary>The number of the server's last correction.</summary>
        public ulong Sequence;

        /// <summary>The last tick whose frame set off the slot's hooks.</summary>
        public ulong HookedAt;
        public long WrittenAt;
        public bool Unsent;

        /// <summary>The last teleport that the client has sent, with the tick of the latest frame at each event.</summary>
        public (Vec3 To, bool Unheard, ulong SentAt, ulong HeardAt) Teleport;
    }

    /// <summary>Sends what the game writes to its own objects, and takes the server's corrections.</summary>
    internal sealed class OwnerWrites
    {
        private const double MoveTimesPerTick = 64;

        private readonly World world;
        private readonly WireWriter batch = new();
        private readonly RefList<(Replica Replica, int Slot)> waiting = new();
        private long sentAt;
        private ulong sentTick;

        public OwnerWrites(World world) => this.world = world;

        public void Written(Replica replica, int slot)
        {
            if (replica.Bound.Slots[slot] == BoundType.Missing)
            {
                return;
            }

            ref OwnedSlot owned = ref replica.OwnedSlot(slot);
            if (slot == Protocol.TransformSlot)
            {
                owned.WrittenAt = world.Client.Config.Now();
            }

            if (!owned.Unsent)
            {
                waiting.Add((replica, slot));
            }

            owned.Unsent = true;
        }

        /// <summary>Hands an object's owner-written slots to the client, or takes them back.</summary>
        public void RevertAll(Replica replica)
        {
            for (int slot = 0; slot < replica.Bound.Slots.Length; slot++)
            {
                Revert(replica, slot);
            }
        }

        public void Correct(Replica replica, int serverSlot, ulong sequence)
        {
            int? known = serverSlot == Protocol.TransformSlot ? serverSlot : replica.Field(serverSlot - Protocol.FirstFieldSlot)?.Slot;
            if (replica.Identity == null || known is not int slot)
            {
                return;
            }

            replica.OwnedSlot(slot).Sequence = sequence;
            Blend blend = world.Drawing.BeginBlend(replica, 0);
            Revert(replica, slot);
            world.Drawing.End(blend);
        }

        /// <summary>Sends about once a tick, however high the game's frame rate is.</summary>
        public void SendIfDue(long now)
        {
            if (waiting.Count == 0 || world.Session.IsInterrupted || (sentTick == world.Tick && now - sentAt < world.Clock.TickLength))
            {
                return;
            }

            (sentTick, sentAt) = (world.Tick, now);
            Send();
        }

        /// <summary>Ends the session if a value cannot be sent, rather than let the two sides differ.</summary>
        public void Send()
        {
            if (waiting.Count == 0)
            {
                return;
            }

            Session session = world.Session;
            int limit = session.Binding.Welcome.InputBytes;
            batch.Begin(ClientPayload.Writes);
            foreach ((Replica replica, int slot) in waiting)
            {
                if (!replica.OwnedSlot(slot).Unsent || replica.Gone)
                {
                    continue;
                }

                int start = batch.Length;
                Write(replica, slot);
                if (1 + batch.Length - start > limit)
                {
                    session.End(new CloseError(
                        CloseReason.TooLarge, $"a write to slot {slot} of {replica.Identity} takes {batch.Length - start} bytes, and the server accepts {limit}"));
                }
                else if (batch.Length > limit)
                {
                    session.Transmit(Channel.Reliable, batch.Written[..start]);
                    batch.Remove(1, start - 1);
                }
            }
            if (batch.Length > 1)
            {
                session.Transmit(Channel.Reliable, batch.Written);
            }

            waiting.Clear();
        }

        private static ISyncVar VarAt(Replica replica, int slot) => (ISyncVar)replica.Identity!.SyncFields[slot - Protocol.FirstFieldSlot];

        /// <summary>Returns a slot to the server's value, if it is one that this client writes.</summary>
        private void Revert(Replica replica, int slot)
        {
            if (!replica.Bound.Local!.OwnerWrites(slot))
            {
                return;
            }

            ref OwnedSlot owned = ref replica.OwnedSlot(slot);
            owned.Unsent = false;
            if (slot == Protocol.TransformSlot)
            {
                (replica.Entity.LocallyOwned, owned.Teleport) = (replica.Owned, default);
                world.Place(replica);
            }
            else
            {
                VarAt(replica, slot).SetLocallyOwned(replica.Owned, announce: owned.HookedAt != world.Tick);
            }
        }

        private void Write(Replica replica, int slot)
        {
            ref OwnedSlot owned = ref replica.OwnedSlot(slot);
            owned.Unsent = false;
            int start = batch.Uvarint(replica.Id).Uvarint((ulong)replica.Bound.Slots[slot]).Uvarint(owned.Sequence).Length;
            if (slot == Protocol.TransformSlot)
            {
                if (replica.Entity.Teleporting)
                {
                    (replica.Fade, owned.Teleport) = (default, (replica.Entity.Local.Position, true, world.Tick, 0));
                }

                double time = world.Clock.Ticks(owned.WrittenAt - world.Clock.Origin) * MoveTimesPerTick;
                replica.Entity.WriteMove(batch, (ushort)(long)Math.Floor(time + 0.5));
            }
            else
            {
                VarAt(replica, slot).WriteValue(batch);
            }
            batch.PrefixLength(start);
        }
    }
}
