#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using Kagami.Serialization;

namespace Kagami
{
    /// <summary>A client's copy of an identity.Map. Its entries are in the order in which they were added.</summary>
    public sealed class SyncDictionary<TKey, TValue> : SyncKeyedCollection<TKey, TValue>, IReadOnlyDictionary<TKey, TValue> where TKey : notnull
    {
        public SyncDictionary(NetworkIdentity owner, string name, Codec<TKey> keyCodec, Codec<TValue> valueCodec)
            : base(owner, name, keyCodec, valueCodec)
        {
        }

        public IEnumerable<TKey> Keys => Entries.Select(entry => entry.Key);

        public IEnumerable<TValue> Values => Entries.Select(entry => entry.Value);

        public TValue this[TKey key] => (Find(key) ?? throw new KeyNotFoundException($"{Name} of {Owner} has no key {key}.")).Value.Value;

        public bool ContainsKey(TKey key) => Find(key) != null;

        public bool TryGetValue(TKey key, [MaybeNullWhen(false)] out TValue value)
        {
            LinkedListNode<KeyValuePair<TKey, TValue>>? entry = Find(key);
            value = entry == null ? default : entry.Value.Value;
            return entry != null;
        }

        public Enumerator GetEnumerator() => new Enumerator(Entries.GetEnumerator());

        bool IReadOnlyDictionary<TKey, TValue>.TryGetValue(TKey key, out TValue value) => TryGetValue(key, out value!);

        IEnumerator<KeyValuePair<TKey, TValue>> IEnumerable<KeyValuePair<TKey, TValue>>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Lets foreach run without allocating.</summary>
        public struct Enumerator : IEnumerator<KeyValuePair<TKey, TValue>>
        {
            private LinkedList<KeyValuePair<TKey, TValue>>.Enumerator entries;

            internal Enumerator(LinkedList<KeyValuePair<TKey, TValue>>.Enumerator entries) => this.entries = entries;

            public KeyValuePair<TKey, TValue> Current => entries.Current;

            object IEnumerator.Current => Current;

            public bool MoveNext() => entries.MoveNext();

            public readonly void Dispose()
            {
            }

            readonly void IEnumerator.Reset() => throw new NotSupportedException();
        }
    }
}
