#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using Kagami.Serialization;

namespace Kagami
{
    /// <summary>
    /// A client's copy of an identity.Set. Its items are in the order in which they were added, and are the keys of its
    /// edits.
    /// </summary>
    public sealed class SyncHashSet<T> : SyncKeyedCollection<T, ValueTuple>, IReadOnlyCollection<T> where T : notnull
    {
        public SyncHashSet(NetworkIdentity owner, string name, Codec<T> codec) : base(owner, name, codec, null)
        {
        }

        public bool Contains(T item) => Find(item) != null;

        public Enumerator GetEnumerator() => new Enumerator(Entries.GetEnumerator());

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Lets foreach run without allocating.</summary>
        public struct Enumerator : IEnumerator<T>
        {
            private LinkedList<KeyValuePair<T, ValueTuple>>.Enumerator entries;

            internal Enumerator(LinkedList<KeyValuePair<T, ValueTuple>>.Enumerator entries) => this.entries = entries;

            public T Current => entries.Current.Key;

            object IEnumerator.Current => Current;

            public bool MoveNext() => entries.MoveNext();

            public readonly void Dispose()
            {
            }

            readonly void IEnumerator.Reset() => throw new NotSupportedException();
        }
    }
}
