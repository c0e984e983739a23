using System.Collections.Generic;
using System.Linq;

namespace Meshwright
{
    /// <summary>Applies the floating origin to nodes, for an engine with single-precision transforms.</summary>
    public static unsafe class Placement
    {
        /// <summary>
        /// Returns each node's local translation after the model is translated by <paramref name="offset"/>:
        /// its shift minus the stage's origin. Distant group nodes defer their translation to their
        /// children, so that large coordinates cancel in double precision.
        /// </summary>
        public static Point[] Translations(IReadOnlyList<Node> nodes, Point offset)
        {
            var jointIndices = new HashSet<int>(nodes.SelectMany(node => node.Joints));
            var nodeInfos = new RebaseNodeInfo[nodes.Count];
            for (int index = 0; index < nodeInfos.Length; index++)
            {
                Node node = nodes[index];
                nodeInfos[index] = new RebaseNodeInfo
                {
                    transform = node.Transform,
                    parent = node.Parent,
                    has_mesh = node.PrimitiveCount > 0,
                    is_joint = jointIndices.Contains(index),
                };
            }
            var translations = new Point[nodeInfos.Length];
            fixed (RebaseNodeInfo* nodePointer = nodeInfos)
            fixed (Point* translationPointer = translations)
            {
                Native.mw_rebase_translations(nodePointer, (uint)nodeInfos.Length, &offset, translationPointer).ThrowIfFailed();
            }
            return translations;
        }
    }
}
