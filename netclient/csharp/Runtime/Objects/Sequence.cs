#nullable enable
using System.Collections.Generic;

namespace Kagami
{
    /// <summary>
    /// Holds items by index, and inserts or removes anywhere in logarithmic time, since a list may have millions.
    /// It is a B-tree whose nodes count their items. A short one is a single leaf.
    /// </summary>
    internal sealed class Sequence<T>
    {
        private const int LeafItems = 256;
        private const int NodeChildren = 32;

        private List<T> items = new();

        /// <summary>Null in a leaf.</summary>
        private List<Sequence<T>>? children;

        public int Count { get; private set; }

        /// <summary>It is 1 for a node that is as wide as it may be.</summary>
        private double Fullness => children == null ? (double)items.Count / LeafItems : (double)children.Count / NodeChildren;

        public T this[int index]
        {
            get => Leaf(ref index).items[index];
            set => Leaf(ref index).items[index] = value;
        }

        public void Clear()
        {
            items.Clear();
            (children, Count) = (null, 0);
        }

        public void Insert(int index, T item)
        {
            InsertBelow(index, item);
            if (Fullness < 1)
            {
                return;
            }

            var left = new Sequence<T> { items = items, children = children, Count = Count };
            (items, children) = (new List<T>(), new List<Sequence<T>> { left, left.SplitOff() });
        }

        public void RemoveAt(int index)
        {
            RemoveBelow(index);
            while (children?.Count == 1)
            {
                (items, children) = (children[0].items, children[0].children);
            }
        }

        private Sequence<T> Leaf(ref int index)
        {
            Sequence<T> node = this;
            while (node.children != null)
            {
                node = node.children[node.Find(ref index)];
            }

            return node;
        }

        /// <summary>Returns the child that holds a place, and makes the index count within it.</summary>
        private int Find(ref int index)
        {
            int child = 0;
            for (; child < children!.Count - 1 && index >= children[child].Count; child++)
            {
                index -= children[child].Count;
            }

            return child;
        }

        private void InsertBelow(int index, T item)
        {
            Count++;
            if (children == null)
            {
                items.Insert(index, item);
                return;
            }
            int child = Find(ref index);
            children[child].InsertBelow(index, item);
            if (children[child].Fullness >= 1)
            {
                children.Insert(child + 1, children[child].SplitOff());
            }
        }

        /// <summary>Removes the second half, and returns it.</summary>
        private Sequence<T> SplitOff()
        {
            var right = new Sequence<T> { items = CutHalf(items), children = children == null ? null : CutHalf(children) };
            right.Count = right.items.Count;
            right.children?.ForEach(child => right.Count += child.Count);
            Count -= right.Count;
            return right;
        }

        private static List<TItem> CutHalf<TItem>(List<TItem> list)
        {
            List<TItem> half = list.GetRange(list.Count / 2, list.Count - (list.Count / 2));
            list.RemoveRange(list.Count / 2, half.Count);
            return half;
        }

        private void RemoveBelow(int index)
        {
            Count--;
            if (children == null)
            {
                items.RemoveAt(index);
                return;
            }
            int child = Find(ref index);
            children[child].RemoveBelow(index);
            if (children[child].Count == 0)
            {
                children.RemoveAt(child);
            }
            else if (!Join(child))
            {
                Join(child + 1);
            }
        }

        /// <summary>Moves a child into the one before it if both are nearly empty, so that memory follows the count.</summary>
        private bool Join(int child)
        {
            if (child == 0 || child == children!.Count || children[child - 1].Fullness + children[child].Fullness > 0.5)
            {
                return false;
            }

            Sequence<T> left = children[child - 1], right = children[child];
            left.items.AddRange(right.items);
            left.children?.AddRange(right.children!);
            left.Count += right.Count;
            children.RemoveAt(child);
            return true;
        }
    }
}
