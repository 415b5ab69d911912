#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using Kagami.Serialization;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>A client's copy of an identity.List.</summary>
    public sealed class SyncList<T> : SyncCollection<int, T>, IReadOnlyList<T>
    {
        private readonly Codec<T> codec;
        private Sequence<T> items = new();

        public SyncList(NetworkIdentity owner, string name, Codec<T> codec) : base(owner, name, new Layout(Kind.List, value: codec.Kind)) =>
            this.codec = codec;

        public int Count => items.Count;

        public T this[int index] =>
            (uint)index < (uint)Count
                ? items[index]
                : throw new ArgumentOutOfRangeException(nameof(index), index, $"The list has {Count} items.");

        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        internal override void Apply(ArraySegment<byte> encoded)
        {
            for (var edits = new WireReader(new WireReader(encoded).Bytes()); edits.More;)
            {
                var code = (EditCode)edits.Byte();
                if (code == EditCode.Clear)
                {
                    Forget();
                    continue;
                }
                int index = edits.Below(code == EditCode.Insert ? Count + 1 : Count, "a list index");
                switch (code)
                {
                    case EditCode.Insert:
                        CheckRoom(Count);
                        Insert(index, codec.ReadField(ref edits, default!));
                        break;
                    case EditCode.Set:
                        Replace(index, codec.ReadField(ref edits, default!));
                        break;
                    case EditCode.Remove:
                        Remove(index);
                        break;
                    default:
                        throw Faults.Malformed($"a list has no edit {(int)code}");
                }
            }
        }

        /// <summary>Leaves alone the items that both lists end with. A shortest script would take more than linear time.</summary>
        internal override void Adopt(ArraySegment<byte> encoded)
        {
            var fresh = new SyncList<T>(new Placeholder(), Name, codec);
            if (encoded.Count > 0)
            {
                fresh.Apply(encoded);
            }

            if (!Hooked)
            {
                items = fresh.items;
                return;
            }
            int before = Count, after = fresh.Count;
            while (before > 0 && after > 0 && codec.Same(items[before - 1], fresh[after - 1]))
            {
                (before, after) = (before - 1, after - 1);
            }

            for (int i = 0; i < Math.Min(before, after); i++)
            {
                if (!codec.Same(items[i], fresh[i]))
                {
                    Replace(i, fresh[i]);
                }
            }
            for (int i = before - 1; i >= after; i--)
            {
                Remove(i);
            }

            for (int i = before; i < after; i++)
            {
                Insert(i, fresh[i]);
            }
        }

        internal override void Forget()
        {
            for (int i = Count - 1; i >= 0 && Hooked; i--)
            {
                Announce(EditOperation.Removed, i, items[i], default!);
            }

            items.Clear();
        }

        private void Insert(int index, T item)
        {
            items.Insert(index, item);
            Announce(EditOperation.Added, index, default!, item);
        }

        private void Replace(int index, T item)
        {
            Announce(EditOperation.Replaced, index, items[index], item);
            items[index] = item;
        }

        private void Remove(int index)
        {
            Announce(EditOperation.Removed, index, items[index], default!);
            items.RemoveAt(index);
        }

        /// <summary>Lets foreach run without allocating.</summary>
        public struct Enumerator : IEnumerator<T>
        {
            private readonly SyncList<T> list;
            private int index;

            internal Enumerator(SyncList<T> list) => (this.list, index) = (list, -1);

            public readonly T Current => list[index];

            readonly object? IEnumerator.Current => Current;

            public bool MoveNext() => ++index < list.Count;

            public void Reset() => index = -1;

            public readonly void Dispose()
            {
            }
        }
    }

    /// <summary>Holds a collection that a catch-up frame is read into, to be compared with the client's.</summary>
    internal sealed class Placeholder : NetworkIdentity
    {
    }
}
