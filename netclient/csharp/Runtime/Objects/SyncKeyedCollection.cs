#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Serialization;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>What a dictionary and a set share: entries by key, in the order in which they were added.</summary>
    [System.Diagnostics.CodeAnalysis.SuppressMessage("Naming", "CA1711", Justification = "Every class that derives from it is a collection.")]
    public abstract class SyncKeyedCollection<TKey, TValue> : SyncCollection<TKey, TValue> where TKey : notnull
    {
        private readonly Codec<TKey> keyCodec;

        /// <summary>Null in a set.</summary>
        private readonly Codec<TValue>? valueCodec;
        private readonly Dictionary<TKey, LinkedListNode<KeyValuePair<TKey, TValue>>> byKey;

        private protected SyncKeyedCollection(NetworkIdentity owner, string name, Codec<TKey> keyCodec, Codec<TValue>? valueCodec)
            : base(owner, name, new Layout(valueCodec == null ? Kind.Set : Kind.Map, keyCodec.Kind, valueCodec?.Kind ?? Kind.None)) =>
            (this.keyCodec, this.valueCodec, byKey) = (keyCodec, valueCodec, new(keyCodec.KeyComparer));

        public int Count => byKey.Count;

        private protected LinkedList<KeyValuePair<TKey, TValue>> Entries { get; } = new();

        internal override void Apply(ArraySegment<byte> encoded)
        {
            for (var edits = new WireReader(new WireReader(encoded).Bytes()); edits.More;)
            {
                switch ((EditCode)edits.Byte())
                {
                    case EditCode.Clear:
                        Forget();
                        break;
                    case EditCode.Set:
                        Set(ReadKey(ref edits), valueCodec == null ? default! : valueCodec.ReadField(ref edits, default!));
                        break;
                    case EditCode.Remove:
                        if (Find(ReadKey(ref edits)) is { } entry)
                        {
                            Remove(entry);
                        }

                        break;
                    case var code:
                        throw Faults.Malformed($"a map has no edit {(int)code}");
                }
            }
        }

        /// <summary>
        /// Keeps the longest start of the new order that the old one holds in that order. Any other key has to be
        /// added at the end, and so removed first.
        /// </summary>
        internal override void Adopt(ArraySegment<byte> encoded)
        {
            var fresh = new Fresh(keyCodec, valueCodec);
            if (encoded.Count > 0)
            {
                fresh.Apply(encoded);
            }

            LinkedListNode<KeyValuePair<TKey, TValue>>? wanted = fresh.Entries.First;
            for (LinkedListNode<KeyValuePair<TKey, TValue>>? old = Entries.First, next; old != null; old = next)
            {
                next = old.Next;
                if (wanted == null || !byKey.Comparer.Equals(wanted.Value.Key, old.Value.Key))
                {
                    Remove(old);
                    continue;
                }
                if (valueCodec?.Same(old.Value.Value, wanted.Value.Value) == false)
                {
                    Set(old.Value.Key, wanted.Value.Value);
                }

                wanted = wanted.Next;
            }
            for (; wanted != null; wanted = wanted.Next)
            {
                Set(wanted.Value.Key, wanted.Value.Value);
            }
        }

        internal override void Forget()
        {
            while (Entries.First is { } first)
            {
                Remove(first);
            }
        }

        private protected LinkedListNode<KeyValuePair<TKey, TValue>>? Find(TKey key) =>
            byKey.TryGetValue(key, out var entry) ? entry : null;

        private TKey ReadKey(ref WireReader edits) =>
            keyCodec.ReadField(ref edits, default!) ?? throw Faults.Malformed("a map has a key that is nil");

        private void Set(TKey key, TValue value)
        {
            if (Find(key) is { } entry)
            {
                Announce(EditOperation.Replaced, key, entry.Value.Value, value);
                entry.Value = new KeyValuePair<TKey, TValue>(entry.Value.Key, value);
                return;
            }
            CheckRoom(Count);
            byKey.Add(key, Entries.AddLast(new KeyValuePair<TKey, TValue>(key, value)));
            Announce(EditOperation.Added, key, default!, value);
        }

        private void Remove(LinkedListNode<KeyValuePair<TKey, TValue>> entry)
        {
            byKey.Remove(entry.Value.Key);
            Entries.Remove(entry);
            Announce(EditOperation.Removed, entry.Value.Key, entry.Value.Value, default!);
        }

        private sealed class Fresh : SyncKeyedCollection<TKey, TValue>
        {
            public Fresh(Codec<TKey> keyCodec, Codec<TValue>? valueCodec) : base(new Placeholder(), "", keyCodec, valueCodec)
            {
            }
        }
    }
}
