#nullable enable
using System;

namespace Kagami.Wire
{
    /// <summary>A list whose items are reached by reference, and that sorts without allocating on any runtime.</summary>
    internal sealed class RefList<T>
    {
        /// <summary>The room that a list may keep however little of it is used.</summary>
        private const int KeptItems = 4096;

        private T[] items;

        public RefList(int capacity = 0) => items = capacity == 0 ? Array.Empty<T>() : new T[capacity];

        public int Count { get; private set; }

        public int Capacity => items.Length;

        public ref T this[int index] => ref items[index];

        public ref T Last => ref items[Count - 1];

        /// <summary>Appends a zero item. The reference is valid until the next one.</summary>
        public ref T Add()
        {
            if (Count == items.Length)
            {
                Array.Resize(ref items, Math.Max(4, 2 * Count));
            }

            return ref items[Count++];
        }

        public void Add(in T item) => Add() = item;

        /// <summary>Returns the items from an index on. They stay as they are while the list only grows.</summary>
        public ArraySegment<T> From(int start) => new ArraySegment<T>(items, start, Count - start);

        public Span<T>.Enumerator GetEnumerator() => new Span<T>(items, 0, Count).GetEnumerator();

        public void Truncate(int count)
        {
            Array.Clear(items, count, Count - count);
            Count = count;
        }

        public void RemoveFirst(int count)
        {
            Array.Copy(items, count, items, 0, Count - count);
            Truncate(Count - count);
        }

        /// <summary>Empties the list, and gives up the room that only a burst needed.</summary>
        public void Clear()
        {
            if (items.Length > KeptItems && items.Length / 16 > Count)
            {
                items = Array.Empty<T>();
                Count = 0;
            }
            else if (Count > 0)
            {
                Truncate(0);
            }
        }

        /// <summary>A heap sort, which is not stable.</summary>
        public void Sort(Comparison<T> compare)
        {
            for (int i = (Count / 2) - 1; i >= 0; i--)
            {
                Sink(i, Count, compare);
            }

            for (int end = Count - 1; end > 0; end--)
            {
                (items[0], items[end]) = (items[end], items[0]);
                Sink(0, end, compare);
            }
        }

        private void Sink(int at, int end, Comparison<T> compare)
        {
            for (int child = (2 * at) + 1; child < end; at = child, child = (2 * at) + 1)
            {
                if (child + 1 < end && compare(items[child], items[child + 1]) < 0)
                {
                    child++;
                }

                if (compare(items[at], items[child]) >= 0)
                {
                    return;
                }

                (items[at], items[child]) = (items[child], items[at]);
            }
        }
    }
}
