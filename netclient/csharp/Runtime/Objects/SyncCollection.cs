#nullable enable
using System;
using System.Diagnostics.CodeAnalysis;
using Kagami.Wire;

namespace Kagami
{
    public enum EditOperation
    {
        Added = 1,
        Replaced = 2,
        Removed = 3,
    }

    /// <summary>One change to a synced list, dictionary or set.</summary>
    public readonly struct Edit<TKey, TValue>
    {
        internal Edit(EditOperation operation, TKey key, TValue old, TValue value) =>
            (Operation, Key, Old, New) = (operation, key, old, value);

        public EditOperation Operation { get; }

        /// <summary>A list's index at the time of the edit, a dictionary's key, or a set's item.</summary>
        public TKey Key { get; }

        /// <summary>What was replaced or removed. It is the default for an addition.</summary>
        public TValue Old { get; }

        /// <summary>What was added, or put in place of <see cref="Old"/>. It is the default for a removal.</summary>
        public TValue New { get; }
    }

    /// <summary>What synced lists, dictionaries and sets share. Only the server edits them.</summary>
    [SuppressMessage("Naming", "CA1711", Justification = "Every class that derives from it is a collection.")]
    public abstract class SyncCollection<TKey, TValue> : SyncField
    {
        private Listeners<Action<Edit<TKey, TValue>>> hooks;
        private RefList<Edit<TKey, TValue>>? pending;

        private protected SyncCollection(NetworkIdentity owner, string name, Layout layout) : base(owner, name, layout, SyncOptions.None)
        {
        }

        /// <summary>
        /// Raised for each edit in turn, once all of a frame's edits are applied. A great many edits in one tick may
        /// arrive as the removal of every item, followed by the addition of those that remain.
        /// </summary>
        public event Action<Edit<TKey, TValue>> Changed
        {
            add => hooks.Add(value);
            remove => hooks.Remove(value);
        }

        private protected bool Hooked => hooks.Any;

        internal override void Detach() => (hooks, pending) = (default, null);

        private protected static void CheckRoom(int count)
        {
            if (count >= Protocol.MaxItems)
            {
                throw Faults.TooLarge($"a collection of over {Protocol.MaxItems} items");
            }
        }

        private protected void Announce(EditOperation operation, TKey key, TValue old, TValue value)
        {
            if (!hooks.Any)
            {
                return;
            }

            (pending ??= new()).Add(new Edit<TKey, TValue>(operation, key, old, value));
            QueueHooks();
        }

        private protected override void RaisePending(Callbacks callbacks)
        {
            for (int i = 0; i < pending?.Count; i++)
            {
                callbacks.Raise(hooks, pending[i]);
            }

            pending?.Clear();
        }
    }
}
