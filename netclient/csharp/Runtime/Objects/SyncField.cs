#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>The options of a field's sync tag that matter to a client.</summary>
    [Flags]
    public enum SyncOptions
    {
        None = 0,
        OwnerWrites = 1,
        Predicted = 2,
        Interpolated = 4,
    }

    /// <summary>A synced field of an object. Generated classes make theirs in their constructors.</summary>
    public abstract class SyncField
    {
        private bool hooksQueued;

        private protected SyncField(NetworkIdentity owner, string name, Layout layout, SyncOptions options)
        {
            (Owner, Name, Layout, Options, Index) = (owner, name, layout, options, owner.SyncFields.Count);
            owner.SyncFields.Add(this);
        }

        internal NetworkIdentity Owner { get; }

        internal string Name { get; }

        internal Layout Layout { get; }

        internal SyncOptions Options { get; }

        internal int Index { get; }

        internal int Slot => Protocol.FirstFieldSlot + Index;

        internal bool Is(SyncOptions option) => (Options & option) != 0;

        /// <summary>Takes a change from the server.</summary>
        internal abstract void Apply(ArraySegment<byte> encoded);

        /// <summary>Becomes what a change from zero says, or zero if that has no bytes. Hooks hear only of what differs.</summary>
        internal abstract void Adopt(ArraySegment<byte> encoded);

        /// <summary>Returns to zero, since the client no longer gets the field.</summary>
        internal abstract void Forget();

        /// <summary>Drops the hooks, and what they have yet to hear.</summary>
        internal abstract void Detach();

        internal void RunHooks(Callbacks callbacks)
        {
            hooksQueued = false;
            RaisePending(callbacks);
        }

        private protected abstract void RaisePending(Callbacks callbacks);

        /// <summary>Has <see cref="RaisePending"/> called once the frame is applied.</summary>
        private protected void QueueHooks()
        {
            if (Owner.Replica is not Replica replica)
            {
                return;
            }

            if (Is(SyncOptions.OwnerWrites))
            {
                replica.OwnedSlot(Slot).HookedAt = replica.World.Tick;
            }

            if (!hooksQueued)
            {
                replica.World.Events.QueueHooks(this);
            }

            hooksQueued = true;
        }
    }
}
