<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN">
<context>
    <name>AnswerBody</name>
    <message>
        <source>Answer now</source>
        <translation>立即回答</translation>
    </message>
    <message>
        <source>Answer</source>
        <translation>回答</translation>
    </message>
    <message>
        <source>Progress</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Thought</source>
        <translation>思考过程</translation>
    </message>
    <message>
        <source>Thinking… {s} s</source>
        <translation>正在思考… {s} 秒</translation>
    </message>
    <message>
        <source>Thought for {s} s</source>
        <translation>已思考 {s} 秒</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>正在阅读…</translation>
    </message>
    <message>
        <source>Waiting for the model…</source>
        <translation>正在等待模型…</translation>
    </message>
    <message>
        <source>Reasoning</source>
        <translation>思考过程</translation>
    </message>
</context>
<context>
    <name>Banner</name>
    <message>
        <source>Progress</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>关闭提示</translation>
    </message>
</context>
<context>
    <name>ChatList</name>
    <message>
        <source>Chats</source>
        <translation>对话列表</translation>
    </message>
</context>
<context>
    <name>ChatPage</name>
    <message>
        <source>The answer in “{title}” has ended.</source>
        <translation>“{title}”中的回答已结束。</translation>
    </message>
</context>
<context>
    <name>Closing</name>
    <message>
        <source>Carry on in the tray</source>
        <translation>在托盘中继续</translation>
    </message>
    <message>
        <source>Carry on minimised</source>
        <translation>最小化并继续</translation>
    </message>
    <message>
        <source>Inglenook is still working</source>
        <translation>Inglenook 仍在工作</translation>
    </message>
    <message>
        <source>Stop and quit</source>
        <translation>停止并退出</translation>
    </message>
    <message>
        <source>Open Inglenook</source>
        <translation>打开 Inglenook</translation>
    </message>
    <message>
        <source>Quit</source>
        <translation>退出</translation>
    </message>
    <message>
        <source>The work is done.</source>
        <translation>任务已完成。</translation>
    </message>
</context>
<context>
    <name>Commands</name>
    <message>
        <source>New chat</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>Search chats</source>
        <translation>搜索对话</translation>
    </message>
    <message>
        <source>Go to the message box</source>
        <translation>转到输入框</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Answer again</source>
        <translation>重新回答</translation>
    </message>
    <message>
        <source>Edit the last question</source>
        <translation>编辑上一个问题</translation>
    </message>
    <message>
        <source>Previous message</source>
        <translation>上一条消息</translation>
    </message>
    <message>
        <source>Next message</source>
        <translation>下一条消息</translation>
    </message>
    <message>
        <source>Scroll up</source>
        <translation>向上滚动</translation>
    </message>
    <message>
        <source>Scroll down</source>
        <translation>向下滚动</translation>
    </message>
    <message>
        <source>Previous chat</source>
        <translation>上一个对话</translation>
    </message>
    <message>
        <source>Next chat</source>
        <translation>下一个对话</translation>
    </message>
    <message>
        <source>Show or hide the chat list</source>
        <translation>显示或隐藏对话列表</translation>
    </message>
    <message>
        <source>Show or hide the settings</source>
        <translation>显示或隐藏设置</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Open a model file…</source>
        <translation>打开模型文件…</translation>
    </message>
    <message>
        <source>Import chats…</source>
        <translation>导入对话…</translation>
    </message>
    <message>
        <source>Export this chat…</source>
        <translation>导出此对话…</translation>
    </message>
    <message>
        <source>Export all chats…</source>
        <translation>导出全部对话…</translation>
    </message>
    <message>
        <source>Larger text</source>
        <translation>放大文字</translation>
    </message>
    <message>
        <source>Smaller text</source>
        <translation>缩小文字</translation>
    </message>
    <message>
        <source>Normal text size</source>
        <translation>恢复默认字号</translation>
    </message>
    <message>
        <source>Menu</source>
        <translation>菜单</translation>
    </message>
    <message>
        <source>Keyboard shortcuts</source>
        <translation>键盘快捷键</translation>
    </message>
    <message>
        <source>Quit</source>
        <translation>退出</translation>
    </message>
    <message>
        <source>Follow the system</source>
        <translation>跟随系统</translation>
    </message>
    <message>
        <source>Light</source>
        <translation>浅色</translation>
    </message>
    <message>
        <source>Dark</source>
        <translation>深色</translation>
    </message>
    <message>
        <source>Theme</source>
        <translation>主题</translation>
    </message>
    <message>
        <source>Language</source>
        <translation>语言</translation>
    </message>
    <message>
        <source>Text size</source>
        <translation>字号</translation>
    </message>
    <message>
        <source>The language changes the next time Inglenook starts.</source>
        <translation>语言将在下次启动 Inglenook 时切换。</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>New line</source>
        <translation>换行</translation>
    </message>
    <message>
        <source>Rename the chat in the list</source>
        <translation>重命名列表中的对话</translation>
    </message>
    <message>
        <source>Delete the chat in the list</source>
        <translation>删除列表中的对话</translation>
    </message>
</context>
<context>
    <name>Composer</name>
    <message>
        <source>Message</source>
        <translation>消息</translation>
    </message>
    <message>
        <source>Ask anything</source>
        <translation>有问题，尽管问</translation>
    </message>
    <message>
        <source>Think</source>
        <translation>深度思考</translation>
    </message>
    <message>
        <source>Reason before answering: slower, but better at hard questions.</source>
        <translation>先思考再回答：速度较慢，但更擅长难题。</translation>
    </message>
    <message>
        <source>Context used</source>
        <translation>上下文用量</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>{used:,} of {size:,} tokens of context are in use. When it fills, the model stops seeing the oldest messages.</source>
        <translation>上下文共 {size:,} 个 token，已使用 {used:,} 个。用满后，模型将看不到最早的消息。</translation>
    </message>
</context>
<context>
    <name>CopyButton</name>
    <message>
        <source>Copied</source>
        <translation>已复制</translation>
    </message>
</context>
<context>
    <name>DownloadCard</name>
    <message>
        <source>Download progress</source>
        <translation>下载进度</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Download</source>
        <translation>下载</translation>
    </message>
    <message>
        <source>Download {name}</source>
        <translation>下载 {name}</translation>
    </message>
</context>
<context>
    <name>Editor</name>
    <message>
        <source>Reset {name}</source>
        <translation>重置{name}</translation>
    </message>
</context>
<context>
    <name>Filing</name>
    <message>
        <source>“{title}” is in the trash.</source>
        <translation>“{title}”已移到回收站。</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Chats to delete for good: {count}. This can&apos;t be undone.</source>
        <translation>将永久删除 {count} 个对话，此操作无法撤销。</translation>
    </message>
    <message>
        <source>Delete for good?</source>
        <translation>永久删除？</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>Delete for good…</source>
        <translation>永久删除…</translation>
    </message>
    <message>
        <source>Rename</source>
        <translation>重命名</translation>
    </message>
    <message>
        <source>Unpin</source>
        <translation>取消置顶</translation>
    </message>
    <message>
        <source>Pin</source>
        <translation>置顶</translation>
    </message>
    <message>
        <source>Move to folder</source>
        <translation>移到文件夹</translation>
    </message>
    <message>
        <source>New folder…</source>
        <translation>新建文件夹…</translation>
    </message>
    <message>
        <source>Name the folder</source>
        <translation>为文件夹命名</translation>
    </message>
    <message>
        <source>No folder</source>
        <translation>移出文件夹</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>导出…</translation>
    </message>
    <message>
        <source>Rename…</source>
        <translation>重命名…</translation>
    </message>
    <message>
        <source>Remove the folder, keep its chats</source>
        <translation>删除文件夹，保留其中的对话</translation>
    </message>
</context>
<context>
    <name>Footer</name>
    <message>
        <source>Previous version</source>
        <translation>上一个版本</translation>
    </message>
    <message>
        <source>Next version</source>
        <translation>下一个版本</translation>
    </message>
    <message>
        <source>Copy</source>
        <translation>复制</translation>
    </message>
    <message>
        <source>Edit</source>
        <translation>编辑</translation>
    </message>
    <message>
        <source>Answer again</source>
        <translation>重新回答</translation>
    </message>
    <message>
        <source>More</source>
        <translation>更多</translation>
    </message>
    <message>
        <source>Continue</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Still being written</source>
        <translation>仍在生成</translation>
    </message>
    <message>
        <source>{rate:.1f} tokens/s</source>
        <translation>{rate:.1f} token/秒</translation>
    </message>
    <message>
        <source>{s:.2f} s to first token</source>
        <translation>首字用时 {s:.2f} 秒</translation>
    </message>
    <message>
        <source>Read {prompt_tokens:,} tokens ({cached_tokens:,} from the cache) and wrote {output_tokens:,}.</source>
        <translation>读取了 {prompt_tokens:,} 个 token（其中 {cached_tokens:,} 个来自缓存），生成了 {output_tokens:,} 个。</translation>
    </message>
    <message>
        <source>Copy as Markdown</source>
        <translation>复制为 Markdown</translation>
    </message>
    <message>
        <source>Fork into a new chat</source>
        <translation>从这里另开对话</translation>
    </message>
    <message>
        <source>Answer again with</source>
        <translation>换个模型回答</translation>
    </message>
</context>
<context>
    <name>MarkdownView</name>
    <message>
        <source>Copy code</source>
        <translation>复制代码</translation>
    </message>
</context>
<context>
    <name>MessageView</name>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>The messages above no longer fit in the model&apos;s context.</source>
        <translation>以上消息已超出模型的上下文范围。</translation>
    </message>
    <message>
        <source>Edit the message</source>
        <translation>编辑消息</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
</context>
<context>
    <name>ModelPicker</name>
    <message>
        <source>Choose a model</source>
        <translation>选择模型</translation>
    </message>
    <message>
        <source>Model: {name}</source>
        <translation>模型：{name}</translation>
    </message>
    <message>
        <source>Loading… {share:.0%}</source>
        <translation>正在加载… {share:.0%}</translation>
    </message>
    <message>
        <source>Not loaded</source>
        <translation>未加载</translation>
    </message>
    <message>
        <source>Get more models…</source>
        <translation>获取更多模型…</translation>
    </message>
    <message>
        <source>Open a model file…</source>
        <translation>打开模型文件…</translation>
    </message>
    <message>
        <source>Unload the model</source>
        <translation>从内存中卸载模型</translation>
    </message>
</context>
<context>
    <name>ModelsPage</name>
    <message>
        <source>On this computer</source>
        <translation>本机模型</translation>
    </message>
    <message>
        <source>Ready to download</source>
        <translation>可供下载</translation>
    </message>
    <message>
        <source>A model on Hugging Face</source>
        <translation>Hugging Face 上的模型</translation>
    </message>
    <message>
        <source>owner/repo, or a Hugging Face address</source>
        <translation>作者/仓库名，或 Hugging Face 网址</translation>
    </message>
    <message>
        <source>Open a model file…</source>
        <translation>打开模型文件…</translation>
    </message>
    <message>
        <source>Any other model</source>
        <translation>其他模型</translation>
    </message>
    <message>
        <source>or drop a .gguf file on this window</source>
        <translation>或将 .gguf 文件拖到此窗口</translation>
    </message>
    <message>
        <source>{size} download  ·  {licence}</source>
        <translation>下载大小 {size}  ·  {licence}</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Larger models know more; smaller ones answer sooner.</source>
        <translation>模型越大，知识越多；模型越小，回答越快。</translation>
    </message>
    <message>
        <source>Welcome to Inglenook</source>
        <translation>欢迎使用 Inglenook</translation>
    </message>
    <message>
        <source>A private AI on your own computer. Download a model once; after that, you need no connection and nothing you say leaves this machine.</source>
        <translation>运行在你自己电脑上的私人 AI。只需下载一次模型，之后无需联网，你说的话也不会离开这台电脑。</translation>
    </message>
    <message>
        <source>Loaded</source>
        <translation>已加载</translation>
    </message>
    <message>
        <source>Chat</source>
        <translation>开始对话</translation>
    </message>
    <message>
        <source>Chat with {name}</source>
        <translation>与 {name} 对话</translation>
    </message>
    <message>
        <source>Unload</source>
        <translation>释放内存</translation>
    </message>
</context>
<context>
    <name>QuestionBody</name>
    <message>
        <source>You said</source>
        <translation>你说</translation>
    </message>
    <message>
        <source>Show all</source>
        <translation>显示全部</translation>
    </message>
</context>
<context>
    <name>RowPainter</name>
    <message>
        <source>Chat title</source>
        <translation>对话标题</translation>
    </message>
</context>
<context>
    <name>SettingsPanel</name>
    <message>
        <source>Reset</source>
        <translation>重置</translation>
    </message>
    <message>
        <source>Advanced</source>
        <translation>高级</translation>
    </message>
    <message>
        <source>For this model, in every chat</source>
        <translation>此模型的设置（所有对话通用）</translation>
    </message>
    <message>
        <source>Chat settings</source>
        <translation>对话设置</translation>
    </message>
    <message>
        <source>Presets</source>
        <translation>预设</translation>
    </message>
    <message>
        <source>Save these settings as a preset…</source>
        <translation>将当前设置存为预设…</translation>
    </message>
    <message>
        <source>Delete the preset “{name}”</source>
        <translation>删除预设“{name}”</translation>
    </message>
    <message>
        <source>Name the preset</source>
        <translation>为预设命名</translation>
    </message>
</context>
<context>
    <name>Sidebar</name>
    <message>
        <source>New chat</source>
        <translation>新对话</translation>
    </message>
    <message>
        <source>Search chats</source>
        <translation>搜索对话</translation>
    </message>
    <message>
        <source>Empty the trash…</source>
        <translation>清空回收站…</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Trash</source>
        <translation>回收站</translation>
    </message>
    <message>
        <source>Menu</source>
        <translation>菜单</translation>
    </message>
    <message>
        <source>No chats yet</source>
        <translation>还没有对话</translation>
    </message>
    <message>
        <source>Nothing found</source>
        <translation>没有找到结果</translation>
    </message>
    <message>
        <source>The trash is empty</source>
        <translation>回收站是空的</translation>
    </message>
</context>
<context>
    <name>Talk</name>
    <message>
        <source>{title} (fork)</source>
        <translation>{title}（分支）</translation>
    </message>
</context>
<context>
    <name>TextEditor</name>
    <message>
        <source>One on each line; \n is a line break</source>
        <translation>每行一个；\n 表示换行</translation>
    </message>
    <message>
        <source>How should the model behave?</source>
        <translation>你希望模型怎样回答？</translation>
    </message>
</context>
<context>
    <name>Transcript</name>
    <message>
        <source>Transcript</source>
        <translation>对话内容</translation>
    </message>
    <message>
        <source>Go to the latest message</source>
        <translation>转到最新消息</translation>
    </message>
</context>
<context>
    <name>Transfers</name>
    <message>
        <source>Chat exports (*.json *.zip);;All files (*)</source>
        <translation>对话导出文件 (*.json *.zip);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Import chats</source>
        <translation>导入对话</translation>
    </message>
    <message>
        <source>Importing chats</source>
        <translation>正在导入对话</translation>
    </message>
    <message>
        <source>Export this chat</source>
        <translation>导出此对话</translation>
    </message>
    <message>
        <source>Export all chats</source>
        <translation>导出全部对话</translation>
    </message>
    <message>
        <source>JSON keeps every version of every message, and can be imported again. The others hold the conversation as it is shown.</source>
        <translation>JSON 会保留每条消息的所有版本，并且可以再次导入。其他格式只包含当前显示的对话内容。</translation>
    </message>
    <message>
        <source>Exporting chats</source>
        <translation>正在导出对话</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
</context>
<context>
    <name>Welcome</name>
    <message>
        <source>What&apos;s on your mind?</source>
        <translation>今天想聊点什么？</translation>
    </message>
    <message>
        <source>Everything you say stays on this computer.</source>
        <translation>你说的每句话都只留在这台电脑上。</translation>
    </message>
</context>
<context>
    <name>Workspace</name>
    <message>
        <source>GGUF models (*.gguf *.GGUF);;All files (*)</source>
        <translation>GGUF 模型 (*.gguf *.GGUF);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Open a model</source>
        <translation>打开模型</translation>
    </message>
    <message>
        <source>Show or hide the chat list</source>
        <translation>显示或隐藏对话列表</translation>
    </message>
    <message>
        <source>Show or hide the settings</source>
        <translation>显示或隐藏设置</translation>
    </message>
    <message>
        <source>Writing an answer in “{title}”</source>
        <translation>正在“{title}”中生成回答</translation>
    </message>
    <message>
        <source>Downloading: {name}</source>
        <translation>正在下载：{name}</translation>
    </message>
    <message>
        <source>Your system prompt was replaced.</source>
        <translation>你的系统提示词已被替换。</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
</context>
<context>
    <name>dialogs</name>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
</context>
<context>
    <name>endings</name>
    <message>
        <source>Cut off at the length limit</source>
        <translation>已达长度上限</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>已停止</translation>
    </message>
    <message>
        <source>Ended by an error</source>
        <translation>因出错而结束</translation>
    </message>
    <message>
        <source>Interrupted</source>
        <translation>已中断</translation>
    </message>
</context>
<context>
    <name>errors</name>
    <message>
        <source>--chat is empty. Give it `new` or a chat&apos;s id.</source>
        <translation>--chat 为空。请指定 `new` 或对话 ID。</translation>
    </message>
    <message>
        <source>--raw has no place for --system. Put it in the text.</source>
        <translation>--raw 不能与 --system 同用。请把系统提示词写进文本。</translation>
    </message>
    <message>
        <source>The disk that holds {path} is full. Free some space and try again.</source>
        <translation>{path} 所在的磁盘已满。请释放一些空间后重试。</translation>
    </message>
    <message>
        <source>{path} was not found. Check the name, or plug in the drive that holds it.</source>
        <translation>找不到 {path}。请检查名称，或接上它所在的磁盘。</translation>
    </message>
    <message>
        <source>Can&apos;t use {path}: {reason}. Check the path and its permissions.</source>
        <translation>无法使用 {path}：{reason}。请检查路径及其权限。</translation>
    </message>
    <message>
        <source>Inglenook met an unexpected error ({reason}). Try again; if it comes back, report it with the logs in {folder}.</source>
        <translation>Inglenook 遇到意外错误（{reason}）。请重试；如果再次出现，请附上 {folder} 中的日志进行反馈。</translation>
    </message>
    <message>
        <source>A message can have at most {limit:,} characters. Send a part of this one.</source>
        <translation>一条消息最多 {limit:,} 个字符。请只发送其中一部分。</translation>
    </message>
    <message>
        <source>The message is empty. Write something first.</source>
        <translation>消息是空的。请先输入内容。</translation>
    </message>
    <message>
        <source>The message isn&apos;t valid UTF-8 text. Save it as UTF-8 and try again.</source>
        <translation>消息不是有效的 UTF-8 文本。请另存为 UTF-8 后重试。</translation>
    </message>
    <message>
        <source>The engine was killed ({name}), which usually means that memory ran out. Try again; if it comes back, close other apps, or use a shorter context or a smaller model.</source>
        <translation>引擎被终止（{name}），通常是因为内存不足。请重试；如果再次出现，请关闭其他应用、缩短上下文或换用更小的模型。</translation>
    </message>
    <message>
        <source>The engine crashed ({name}) because it was built for another processor. Install Inglenook again on this computer.</source>
        <translation>引擎崩溃（{name}），因为它是为另一种处理器编译的。请在这台电脑上重新安装 Inglenook。</translation>
    </message>
    <message>
        <source>The engine crashed ({name}). Try again; if it comes back, try another model. The details are in {log}.</source>
        <translation>引擎崩溃（{name}）。请重试；如果再次出现，请换一个模型。详情见 {log}。</translation>
    </message>
    <message>
        <source>This answer and its question fill the context of {size} tokens. Raise the context length to continue it.</source>
        <translation>这条回答和它的问题已占满 {size} 个 token 的上下文。请增大上下文长度后再继续。</translation>
    </message>
    <message>
        <source>This message is too long: with the system prompt it takes {used} tokens, and the context holds {size}, answer included. Shorten either, or raise the context length.</source>
        <translation>这条消息太长：它和系统提示词共需 {used} 个 token，而上下文连同回答只能容纳 {size} 个。请缩短其中之一，或增大上下文长度。</translation>
    </message>
    <message>
        <source>This message is too long: it takes {used} tokens, and the context holds {size} for both it and the answer. Shorten it or raise the context length.</source>
        <translation>这条消息太长：它需要 {used} 个 token，而上下文连同回答只能容纳 {size} 个。请缩短消息或增大上下文长度。</translation>
    </message>
    <message>
        <source>A context of {size} tokens could not be set up ({reason}). Lower the context length, or close other apps to free memory.</source>
        <translation>无法创建 {size} 个 token 的上下文（{reason}）。请减小上下文长度，或关闭其他应用以释放内存。</translation>
    </message>
    <message>
        <source>This is an embedding model, which can&apos;t chat. Choose another.</source>
        <translation>这是嵌入模型，不能用于对话。请选择其他模型。</translation>
    </message>
    <message>
        <source>The model failed while computing (code {status}). Try again; if it comes back, lower the context length or choose a smaller model.</source>
        <translation>模型计算失败（代码 {status}）。请重试；如果再次出现，请减小上下文长度或换用更小的模型。</translation>
    </message>
    <message>
        <source>{path} is an encoder model, which can&apos;t chat. Choose another.</source>
        <translation>{path} 是编码器模型，不能用于对话。请选择其他模型。</translation>
    </message>
    <message>
        <source>{path} is truncated: its end is missing. Download it again.</source>
        <translation>{path} 不完整：文件末尾缺失。请重新下载。</translation>
    </message>
    <message>
        <source>{path} is a kind of model that this version can&apos;t run ({reason}). Update Inglenook or choose another model.</source>
        <translation>当前版本无法运行 {path} 这类模型（{reason}）。请更新 Inglenook 或选择其他模型。</translation>
    </message>
    <message>
        <source>{path} could not be loaded ({reason}). Download it again or choose another model.</source>
        <translation>无法加载 {path}（{reason}）。请重新下载或选择其他模型。</translation>
    </message>
    <message>
        <source>Compressing the model failed ({reason}). Check that the disk has free space and try again.</source>
        <translation>压缩模型失败（{reason}）。请确认磁盘有足够空间后重试。</translation>
    </message>
    <message>
        <source>This model&apos;s chat template failed: {reason}. Start a new chat, or get a newer copy of the model.</source>
        <translation>此模型的对话模板出错：{reason}。请新建对话，或获取该模型的较新版本。</translation>
    </message>
    <message>
        <source>Can&apos;t convert to {quant}. Choose one of {choices}.</source>
        <translation>无法转换为 {quant}。请从以下格式中选择：{choices}。</translation>
    </message>
    <message>
        <source>The model&apos;s configuration or tokenizer files are incomplete or damaged ({reason}). Look for a GGUF version of it.</source>
        <translation>模型的配置或分词器文件不完整或已损坏（{reason}）。请查找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>This model uses {what}, which can&apos;t be converted: only plain Llama models can. Look for a GGUF version of it.</source>
        <translation>此模型使用了 {what}，无法转换：目前只支持标准的 Llama 模型。请查找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>These weights are stored as {kind}, which can&apos;t be converted. Use the model&apos;s original weights, or a GGUF version.</source>
        <translation>这些权重以 {kind} 格式存储，无法转换。请使用模型的原始权重或 GGUF 版本。</translation>
    </message>
    <message>
        <source>{path} is damaged or truncated. Download it again.</source>
        <translation>{path} 已损坏或不完整。请重新下载。</translation>
    </message>
    <message>
        <source>This model&apos;s tokenizer is of a kind that can&apos;t be converted. Look for a GGUF version of it.</source>
        <translation>此模型的分词器类型无法转换。请查找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>{path} is an add-on, such as an image projector or a LoRA, and not a model. Open the main model file instead.</source>
        <translation>{path} 是附加组件（如图像投影器或 LoRA），不是模型本身。请打开主模型文件。</translation>
    </message>
    <message>
        <source>{path} is not a file. Choose a model&apos;s .gguf file.</source>
        <translation>{path} 不是文件。请选择模型的 .gguf 文件。</translation>
    </message>
    <message>
        <source>{path} has a damaged or outdated GGUF header. Download it again.</source>
        <translation>{path} 的 GGUF 文件头已损坏或版本过旧。请重新下载。</translation>
    </message>
    <message>
        <source>{path} is empty, so it is not a GGUF model. Download it again.</source>
        <translation>{path} 是空文件，不是 GGUF 模型。请重新下载。</translation>
    </message>
    <message>
        <source>{path} is a Git LFS pointer, not the GGUF model itself. Run `git lfs pull`, or download the file from its page.</source>
        <translation>{path} 是 Git LFS 指针文件，不是 GGUF 模型本身。请运行 `git lfs pull`，或从模型页面下载该文件。</translation>
    </message>
    <message>
        <source>{path} is a web page, not a GGUF model. Use the download link on that page.</source>
        <translation>{path} 是网页，不是 GGUF 模型。请使用该网页上的下载链接。</translation>
    </message>
    <message>
        <source>{path} is not a GGUF model. Choose a .gguf file, or download a model.</source>
        <translation>{path} 不是 GGUF 模型。请选择 .gguf 文件，或下载一个模型。</translation>
    </message>
    <message>
        <source>HF_HUB_OFFLINE forbids downloads. Unset it and try again.</source>
        <translation>HF_HUB_OFFLINE 禁止了下载。请取消该环境变量后重试。</translation>
    </message>
    <message>
        <source>Can&apos;t reach {hub} ({reason}). Check your network connection or proxy and try again; what was downloaded so far is kept.</source>
        <translation>无法连接 {hub}（{reason}）。请检查网络或代理后重试；已下载的部分会保留。</translation>
    </message>
    <message>
        <source>{repo} is gated. Accept its terms on huggingface.co, set HF_TOKEN to your access token, and try again.</source>
        <translation>{repo} 需要授权。请在 huggingface.co 上接受其条款，将 HF_TOKEN 设为你的访问令牌，然后重试。</translation>
    </message>
    <message>
        <source>{repo} was not found on the hub, or it is private. Check the name; for a private repository, set HF_TOKEN to your access token.</source>
        <translation>在 Hugging Face 上找不到 {repo}，或者它是私有仓库。请检查名称；如果是私有仓库，请将 HF_TOKEN 设为你的访问令牌。</translation>
    </message>
    <message>
        <source>The hub is busy or down (HTTP {status}). Try again in a while.</source>
        <translation>Hugging Face 繁忙或暂时不可用（HTTP {status}）。请稍后重试。</translation>
    </message>
    <message>
        <source>The hub refused access to {repo} (HTTP {status}). Choose another model, or check your HF_TOKEN and whether your network blocks it.</source>
        <translation>Hugging Face 拒绝访问 {repo}（HTTP {status}）。请选择其他模型，或检查 HF_TOKEN 以及网络是否有限制。</translation>
    </message>
    <message>
        <source>{repo} is being downloaded already. Wait for that to finish.</source>
        <translation>{repo} 已经在下载了。请等待下载完成。</translation>
    </message>
    <message>
        <source>{repo} has neither GGUF nor safetensors weights. Look for a GGUF version of it.</source>
        <translation>{repo} 中既没有 GGUF 也没有 safetensors 权重。请查找它的 GGUF 版本。</translation>
    </message>
    <message>
        <source>{repo} has no {quant} file. Choose one of {choices}.</source>
        <translation>{repo} 中没有 {quant} 文件。请从以下选项中选择：{choices}。</translation>
    </message>
    <message>
        <source>{repo} has no file {name}. Check its page, or choose another.</source>
        <translation>{repo} 中没有文件 {name}。请查看其页面，或选择其他文件。</translation>
    </message>
    <message>
        <source>The disk is too full: this model needs {needed} of space in {folder}, and {free} is free. Free some space or choose a smaller model.</source>
        <translation>磁盘空间不足：此模型需要在 {folder} 中占用 {needed}，目前只剩 {free}。请释放空间或选择更小的模型。</translation>
    </message>
    <message>
        <source>The model {name} was not found. `inglenook models` lists what is installed, and `inglenook pull` downloads more.</source>
        <translation>找不到模型 {name}。`inglenook models` 可列出已安装的模型，`inglenook pull` 可下载更多模型。</translation>
    </message>
    <message>
        <source>“{text}” doesn&apos;t name a model. Use owner/repo, owner/repo:QUANT, or the address of its page on huggingface.co.</source>
        <translation>“{text}”不是模型名称。请输入“作者/仓库名”、“作者/仓库名:量化格式”，或它在 huggingface.co 上的网址。</translation>
    </message>
    <message>
        <source>{file} arrived damaged: its checksum is wrong. Download it again.</source>
        <translation>下载的 {file} 已损坏：校验和不符。请重新下载。</translation>
    </message>
    <message>
        <source>There is no chat {id}; it may have been deleted. Choose one from the list (`inglenook chats`).</source>
        <translation>对话 {id} 不存在，可能已被删除。请从列表中选择（`inglenook chats`）。</translation>
    </message>
    <message>
        <source>A newer Inglenook saved the chats in {path}. Update the app to open them.</source>
        <translation>{path} 中的对话由较新版本的 Inglenook 保存。请更新应用后再打开。</translation>
    </message>
    <message>
        <source>The chat history in {path} is damaged ({reason}). Restore that file from a backup, or move it away to start a new history.</source>
        <translation>{path} 中的对话记录已损坏（{reason}）。请从备份恢复该文件，或将它移走以建立新的记录。</translation>
    </message>
    <message>
        <source>Another program has locked {path}. Close it and try again.</source>
        <translation>{path} 被其他程序锁定。请关闭该程序后重试。</translation>
    </message>
    <message>
        <source>Can&apos;t use the chat history in {path} ({reason}). Check that the disk isn&apos;t full and that you may write there.</source>
        <translation>无法使用 {path} 中的对话记录（{reason}）。请确认磁盘未满，且你有写入权限。</translation>
    </message>
    <message>
        <source>{path} holds no chats in a known format. Choose an export from Inglenook, ChatGPT, Claude, Open WebUI or LM Studio, as JSON or zip.</source>
        <translation>{path} 中没有可识别格式的对话。请选择 Inglenook、ChatGPT、Claude、Open WebUI 或 LM Studio 导出的 JSON 或 zip 文件。</translation>
    </message>
    <message>
        <source>The zip file {path} can&apos;t be read ({reason}). Download the export again.</source>
        <translation>无法读取 zip 文件 {path}（{reason}）。请重新下载导出文件。</translation>
    </message>
    <message>
        <source>{path} unpacks to over {limit} times its size, like a zip bomb. If you trust it, unpack it and import the JSON file.</source>
        <translation>{path} 解压后超过原大小的 {limit} 倍，疑似压缩炸弹。如果你信任它，请自行解压后导入 JSON 文件。</translation>
    </message>
    <message>
        <source>{name} isn&apos;t whole, valid UTF-8 JSON ({reason}). Export the chats again, and import that file as it is.</source>
        <translation>{name} 不是完整有效的 UTF-8 JSON（{reason}）。请重新导出对话，并直接导入该文件。</translation>
    </message>
    <message>
        <source>Not everything could be imported; the causes are above.</source>
        <translation>部分内容未能导入，原因见上文。</translation>
    </message>
</context>
<context>
    <name>history</name>
    <message>
        <source>Pinned</source>
        <translation>已置顶</translation>
    </message>
    <message>
        <source>Today</source>
        <translation>今天</translation>
    </message>
    <message>
        <source>Yesterday</source>
        <translation>昨天</translation>
    </message>
    <message>
        <source>Previous 7 days</source>
        <translation>7 天内</translation>
    </message>
    <message>
        <source>Previous 30 days</source>
        <translation>30 天内</translation>
    </message>
    <message>
        <source>MMMM yyyy</source>
        <translation>yyyy年M月</translation>
    </message>
</context>
<context>
    <name>notices</name>
    <message>
        <source>Saved to {path}.</source>
        <translation>已保存到 {path}。</translation>
    </message>
    <message>
        <source>The chat outgrew the context, so its oldest {count} messages were left out.</source>
        <translation>对话超出了上下文长度，最早的 {count} 条消息已被略去。</translation>
    </message>
    <message>
        <source>This model was trained on {trained} tokens of context. Beyond that its answers may fall apart.</source>
        <translation>此模型训练时的上下文为 {trained} 个 token，超出后回答质量可能明显下降。</translation>
    </message>
    <message>
        <source>This file has no chat template, so the common ChatML format is used. If answers look odd, get an “instruct” or “chat” version of the model.</source>
        <translation>此文件没有对话模板，因此使用常见的 ChatML 格式。如果回答异常，请改用该模型的“instruct”或“chat”版本。</translation>
    </message>
    <message>
        <source>{name} is ready. Choose it at the top of the window.</source>
        <translation>{name} 已就绪。可在窗口顶部选择它。</translation>
    </message>
    <message>
        <source>Another import or export is running. Try again when it ends.</source>
        <translation>另一项导入或导出正在进行。请等它结束后重试。</translation>
    </message>
    <message>
        <source>Imported chats: {chats:,}, with {messages:,} messages. Already here or empty: {unchanged:,}. Damaged: {damaged:,}.</source>
        <translation>已导入 {chats:,} 个对话，共 {messages:,} 条消息。已存在或为空：{unchanged:,} 个。已损坏：{damaged:,} 个。</translation>
    </message>
    <message>
        <source>Chat {number} (“{title}”) is damaged and was skipped: {reason}.</source>
        <translation>第 {number} 个对话（“{title}”）已损坏，已跳过：{reason}。</translation>
    </message>
    <message>
        <source>The settings file was damaged ({reason}), so the defaults are in use. It is kept as {path}; mend it and rename it to settings.json to get them back.</source>
        <translation>设置文件已损坏（{reason}），目前使用默认设置。原文件保留为 {path}；修复后将它改名为 settings.json 即可恢复。</translation>
    </message>
</context>
<context>
    <name>presets</name>
    <message>
        <source>Translate Chinese ⇄ English</source>
        <translation>中英互译</translation>
    </message>
    <message>
        <source>Polish my writing</source>
        <translation>润色文字</translation>
    </message>
    <message>
        <source>Help with code</source>
        <translation>编程助手</translation>
    </message>
    <message>
        <source>Brainstorm ideas</source>
        <translation>头脑风暴</translation>
    </message>
</context>
<context>
    <name>progress</name>
    <message>
        <source>Loading the model</source>
        <translation>正在加载模型</translation>
    </message>
    <message>
        <source>Reading the chat: {done:,} of {total:,} tokens</source>
        <translation>正在阅读对话：{done:,} / {total:,} 个 token</translation>
    </message>
    <message>
        <source>Compressing to {quant}</source>
        <translation>正在压缩为 {quant}</translation>
    </message>
    <message>
        <source>Converting</source>
        <translation>正在转换</translation>
    </message>
    <message>
        <source>Downloading: {done} of {total}</source>
        <translation>正在下载：{done} / {total}</translation>
    </message>
    <message>
        <source>Looking up {repo}</source>
        <translation>正在查找 {repo}</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
    <message>
        <source>Importing</source>
        <translation>正在导入</translation>
    </message>
</context>
<context>
    <name>settings</name>
    <message>
        <source>{label} can&apos;t be {value}. Use {allowed}.</source>
        <translation>{label}不能是 {value}。请使用{allowed}。</translation>
    </message>
    <message>
        <source>auto or a whole number from {low} to {high}</source>
        <translation>auto 或 {low} 到 {high} 之间的整数</translation>
    </message>
    <message>
        <source>a number from {low} to {high}</source>
        <translation>{low} 到 {high} 之间的数</translation>
    </message>
    <message>
        <source>a whole number from {low} to {high}</source>
        <translation>{low} 到 {high} 之间的整数</translation>
    </message>
    <message>
        <source>on or off</source>
        <translation>开或关</translation>
    </message>
    <message>
        <source>one of {options}</source>
        <translation>以下之一：{options}</translation>
    </message>
    <message>
        <source>text of up to {length:,} characters</source>
        <translation>不超过 {length:,} 个字符的文本</translation>
    </message>
    <message>
        <source>up to {items} texts of 1 to {length} characters</source>
        <translation>最多 {items} 条文本，每条 1 到 {length} 个字符</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>System prompt</source>
        <translation>系统提示词</translation>
    </message>
    <message>
        <source>Instructions that the model reads before the chat, such as a role, a tone or a language.</source>
        <translation>模型在对话开始前读到的指令，例如角色、语气或语言。</translation>
    </message>
    <message>
        <source>Thinking</source>
        <translation>深度思考</translation>
    </message>
    <message>
        <source>Whether the model reasons before it answers, if its template has such a switch. Thinking is slower, and better at hard questions.</source>
        <translation>模型是否先思考再回答（需要其模板支持此开关）。思考较慢，但更擅长难题。</translation>
    </message>
    <message>
        <source>The model&apos;s default</source>
        <translation>模型默认</translation>
    </message>
    <message>
        <source>On</source>
        <translation>开</translation>
    </message>
    <message>
        <source>Off</source>
        <translation>关</translation>
    </message>
    <message>
        <source>Max tokens</source>
        <translation>回答长度上限</translation>
    </message>
    <message>
        <source>The longest an answer may be. A token is about three quarters of an English word. Automatic allows all the room left in the context.</source>
        <translation>一条回答最多包含多少个 token。一个 token 大约相当于一到两个汉字。“自动”表示可以用完上下文的剩余空间。</translation>
    </message>
    <message>
        <source>Sampling</source>
        <translation>随机采样</translation>
    </message>
    <message>
        <source>On, the model picks among likely words, so answers vary. Off, it always takes the likeliest.</source>
        <translation>开启时，模型会在较可能的词中挑选，因此每次回答不同。关闭时，总是选最可能的词。</translation>
    </message>
    <message>
        <source>Temperature</source>
        <translation>温度</translation>
    </message>
    <message>
        <source>Low is focused and predictable; high is varied and surprising. 0 always takes the likeliest word.</source>
        <translation>越低越专注、稳定；越高越多样、出人意料。为 0 时总是选最可能的词。</translation>
    </message>
    <message>
        <source>Top-k</source>
        <translation>Top-k</translation>
    </message>
    <message>
        <source>Considers only this many of the likeliest words. 0 considers them all.</source>
        <translation>只考虑最可能的这么多个词。0 表示全部考虑。</translation>
    </message>
    <message>
        <source>Top-p</source>
        <translation>Top-p</translation>
    </message>
    <message>
        <source>Considers only the likeliest words that together make up this share of the probability. 1 turns it off.</source>
        <translation>只考虑累计概率达到此比例的那些最可能的词。1 表示关闭。</translation>
    </message>
    <message>
        <source>Min-p</source>
        <translation>Min-p</translation>
    </message>
    <message>
        <source>Skips words that are less likely than this share of the best one. 0 turns it off.</source>
        <translation>跳过概率低于最佳词这一比例的词。0 表示关闭。</translation>
    </message>
    <message>
        <source>Repetition penalty</source>
        <translation>重复惩罚</translation>
    </message>
    <message>
        <source>Above 1, words that were used lately become less likely. Try 1.1 if the model repeats itself.</source>
        <translation>大于 1 时，最近用过的词更不容易再出现。如果模型总是重复，可以试试 1.1。</translation>
    </message>
    <message>
        <source>Seed</source>
        <translation>随机种子</translation>
    </message>
    <message>
        <source>With a fixed seed, the same chat and settings give the same answer again.</source>
        <translation>固定种子后，相同的对话和设置会得到相同的回答。</translation>
    </message>
    <message>
        <source>Random</source>
        <translation>随机</translation>
    </message>
    <message>
        <source>Context length</source>
        <translation>上下文长度</translation>
    </message>
    <message>
        <source>How many tokens of the chat the model can see at once. More takes more memory. Automatic is the model&apos;s own length, up to 8,192.</source>
        <translation>模型一次能看到对话中的多少个 token。越大越占内存。“自动”使用模型自身的长度，最多 8,192。</translation>
    </message>
    <message>
        <source>Threads</source>
        <translation>线程数</translation>
    </message>
    <message>
        <source>How many processor cores do the work. Automatic uses every physical core, which is usually fastest.</source>
        <translation>用多少个处理器核心进行计算。“自动”会使用全部物理核心，通常最快。</translation>
    </message>
    <message>
        <source>Typical-p</source>
        <translation>Typical-p</translation>
    </message>
    <message>
        <source>Prefers words that are neither too obvious nor too surprising. 1 turns it off.</source>
        <translation>偏好既不太平淡也不太意外的词。1 表示关闭。</translation>
    </message>
    <message>
        <source>Penalty window</source>
        <translation>惩罚范围</translation>
    </message>
    <message>
        <source>How many of the latest tokens the repetition, frequency and presence penalties look at. 0 turns them off.</source>
        <translation>重复惩罚、频率惩罚和存在惩罚回看最近多少个 token。0 表示全部关闭。</translation>
    </message>
    <message>
        <source>Frequency penalty</source>
        <translation>频率惩罚</translation>
    </message>
    <message>
        <source>Makes a word less likely the more often it has been used. 0 turns it off.</source>
        <translation>一个词用得越多，就越不容易再出现。0 表示关闭。</translation>
    </message>
    <message>
        <source>Presence penalty</source>
        <translation>存在惩罚</translation>
    </message>
    <message>
        <source>Makes any word that has been used less likely, which favours new topics. 0 turns it off.</source>
        <translation>用过的词都更不容易再出现，从而鼓励新话题。0 表示关闭。</translation>
    </message>
    <message>
        <source>Dynamic temperature</source>
        <translation>动态温度</translation>
    </message>
    <message>
        <source>Lets the temperature move this far up when the model is unsure, and down when it is sure. 0 turns it off.</source>
        <translation>模型犹豫时温度最多升高这么多，确定时最多降低这么多。0 表示关闭。</translation>
    </message>
    <message>
        <source>Dynamic exponent</source>
        <translation>动态温度指数</translation>
    </message>
    <message>
        <source>Above 1, the dynamic temperature stays low until the model is very unsure.</source>
        <translation>大于 1 时，只有模型非常犹豫，动态温度才会升高。</translation>
    </message>
    <message>
        <source>Mirostat</source>
        <translation>Mirostat</translation>
    </message>
    <message>
        <source>Steers towards a steady level of surprise, in place of top-k, top-p and the other filters.</source>
        <translation>让意外程度保持稳定，取代 top-k、top-p 等筛选方式。</translation>
    </message>
    <message>
        <source>Version 1</source>
        <translation>第 1 版</translation>
    </message>
    <message>
        <source>Version 2</source>
        <translation>第 2 版</translation>
    </message>
    <message>
        <source>Mirostat target</source>
        <translation>Mirostat 目标值</translation>
    </message>
    <message>
        <source>The level of surprise that Mirostat aims for. Lower is more focused.</source>
        <translation>Mirostat 追求的意外程度。越低越专注。</translation>
    </message>
    <message>
        <source>Mirostat rate</source>
        <translation>Mirostat 学习率</translation>
    </message>
    <message>
        <source>How quickly Mirostat corrects its course.</source>
        <translation>Mirostat 调整得有多快。</translation>
    </message>
    <message>
        <source>DRY strength</source>
        <translation>DRY 强度</translation>
    </message>
    <message>
        <source>“Don&apos;t repeat yourself” discourages repeating whole phrases. Try 0.8; 0 turns it off.</source>
        <translation>DRY（“不要重复自己”）会抑制整句重复。可以试试 0.8；0 表示关闭。</translation>
    </message>
    <message>
        <source>DRY growth</source>
        <translation>DRY 增长率</translation>
    </message>
    <message>
        <source>How steeply the DRY penalty grows with the length of the repeated phrase.</source>
        <translation>重复的片段越长，DRY 惩罚增长得有多快。</translation>
    </message>
    <message>
        <source>DRY allowed length</source>
        <translation>DRY 允许长度</translation>
    </message>
    <message>
        <source>Repeats of up to this many tokens go unpunished.</source>
        <translation>不超过这么多 token 的重复不受惩罚。</translation>
    </message>
    <message>
        <source>XTC chance</source>
        <translation>XTC 概率</translation>
    </message>
    <message>
        <source>“Exclude top choices”: how often the most obvious words are set aside, for fresher writing. 0 turns it off.</source>
        <translation>XTC（“排除首选”）：以多大概率避开最显而易见的词，让文字更有新意。0 表示关闭。</translation>
    </message>
    <message>
        <source>XTC threshold</source>
        <translation>XTC 阈值</translation>
    </message>
    <message>
        <source>Words at least this likely count as obvious. The least likely of them is kept.</source>
        <translation>概率不低于此值的词算作显而易见，其中概率最低的一个会保留。</translation>
    </message>
    <message>
        <source>Stop strings</source>
        <translation>停止词</translation>
    </message>
    <message>
        <source>The answer ends just before any of these.</source>
        <translation>回答会在其中任何一个出现之前结束。</translation>
    </message>
</context>
<context>
    <name>transcript</name>
    <message>
        <source>text</source>
        <translation>文本</translation>
    </message>
</context>
</TS>
